"""One case: its prediction, the classes in order, and the reasons for each."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from sqlnb.core.specs import Rule
from sqlnb.features.target import typed_labels
from sqlnb.present.document import Displayed, Document, Grid
from sqlnb.present.numbers import percent
from sqlnb.score.by_class import evidence_of
from sqlnb.score.findings import Findings
from sqlnb.score.one_row import RowScorer
from sqlnb.score.predict import Output, output_names

CLASSES_SHOWN = 5
REASONS_SHOWN = 3
WEAKEST = 0.05  # a weaker reason would print as 0.0


class Case(Displayed, dict[str, Any]):
    """What `Model.predict_one` returns: a dict of `predict`'s outputs that prints as a ranking."""

    def __init__(self, scorer: RowScorer, findings: Findings, output: Output) -> None:
        self._card = scorer.card
        self._findings = findings
        self._output = output
        self._names = output_names(scorer.card.snapshot, output)
        # The classes are ranked here in any case, and ranking them in SQL is slow to plan.
        outputs = scorer.score(findings, replace(output, top_k=None))
        self.probabilities = np.array([outputs[name] for name in self._names.by_class])
        """Of each class, in the order of `Model.classes`."""
        if output.top_k:
            labels = typed_labels(self._card.snapshot)
            for (label, probability), klass in zip(self._names.by_rank, self._order):
                outputs[label] = labels[klass]
                outputs[probability] = float(self.probabilities[klass])
        super().__init__((name, outputs[name]) for name in self._names.all)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)  # a copy does not take the model along

    @property
    def ranking(self) -> pd.DataFrame:
        """Each `class` with its `probability`, most probable first."""
        labels = typed_labels(self._card.snapshot)
        table = pd.DataFrame({"class": labels, "probability": self.probabilities})
        return table.iloc[self._order].reset_index(drop=True)

    @cached_property
    def reasons(self) -> pd.DataFrame:
        """Each finding's `evidence` for each `class` against all the others, as log odds.

        Classes are in the order of `ranking`, and each one's strongest reason comes first.
        """
        found, evidence = evidence_of(self._card, self._findings)
        labels = np.array(typed_labels(self._card.snapshot), dtype=object)[self._order]
        evidence = evidence[:, self._order].T
        strongest = np.argsort(-np.abs(evidence), axis=1, kind="stable")
        table = found.iloc[strongest.ravel()].assign(
            evidence=np.take_along_axis(evidence, strongest, axis=1).ravel()
        )
        table.insert(0, "class", labels.repeat(len(found)))
        return table[table["evidence"].abs() > 1e-12].reset_index(drop=True)

    def describe(self) -> Document:
        rows: list[tuple[str, ...]] = []
        top = self.ranking[: self._output.top_k or CLASSES_SHOWN]
        for label, probability in zip(top["class"], top["probability"]):
            own = self.reasons[self.reasons["class"] == label]
            if rows and len(self._card.classes) == 2:
                own = own[:0]  # they are the first class's, reversed
            sides = (own[own["evidence"] >= WEAKEST], own[own["evidence"] <= -WEAKEST])
            cells = ([str(label)], [percent(probability)], *map(self._in_words, sides))
            rows += zip_longest(*cells, fillvalue="")
        prediction = self[self._names.prediction]
        return Document(
            f"{self._card.structure.target.name}: {prediction}",
            [
                self._basis(),
                Grid(["class", "probability", "for (log odds)", "against"], rows, most=None),
            ],
        )

    def _basis(self) -> str:
        findings = self._findings
        sentences = [
            f"From {len(findings.given):,} of the {len(findings.structure.columns):,} columns.",
            self._output.describe(),
        ]
        if findings.unused and findings.absent:
            sentences.append(f"The model does not use {', '.join(findings.unused)}.")
        return " ".join(filter(None, sentences))

    @property
    def _order(self) -> np.ndarray:
        """Probabilities that differ only by rounding are a tie, as they are in `predict`."""
        return np.argsort(-np.log(self.probabilities + 1e-320).round(10), kind="stable")

    def _in_words(self, reasons: pd.DataFrame) -> list[str]:
        rules = [f.name for f in self._card.structure.features if isinstance(f, Rule)]
        lines = []
        for _, feature, value, evidence in reasons[:REASONS_SHOWN].to_numpy():
            finding = f"{feature} = {value}"
            if feature in rules:
                finding = f"{'meets' if value == '1' else 'fails'} {feature}"
            lines.append(f"{evidence:+.1f} {finding}")
        more = len(reasons) - len(lines)
        return [*lines, f"and {more:,} more"] if more else lines
