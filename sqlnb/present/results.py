"""The results that users get, which print as tables."""

import os
from pathlib import Path
from typing import Any

from sqlnb.evaluate.cross_validation import FoldMeasures
from sqlnb.evaluate.measures import Measures
from sqlnb.evaluate.verify import TOLERANCE, Agreement
from sqlnb.methods import estimate
from sqlnb.present.decisions import subgroup_grid
from sqlnb.present.document import Displayed, Document, Grid
from sqlnb.present.metrics import metric_grid
from sqlnb.present.report import write_report

MOST_CLASSES_IN_A_MATRIX = 8


class Evaluation(Measures, Displayed):
    """What `Model.evaluate` returns."""

    def describe(self) -> Document:
        return describe_evaluation(self)


class CrossValidation(FoldMeasures, Evaluation):
    """What `cross_validate` returns."""

    def report(self, path: str | os.PathLike[str]) -> Path:
        """Write one HTML file of these results, and of a model of all the rows."""
        return write_report(path, estimate(self._fit()), self.source, self)


class Verification(Agreement, Displayed):
    """What `Model.verify` returns."""

    def describe(self) -> Document:
        verdict = "agrees with" if self.ok else "DIFFERS from"
        checks = [
            [name, f"{difference:.1e}", "ok" if difference <= TOLERANCE else "DIFFERS"]
            for name, difference in self.differences.items()
        ]
        return Document(
            f"The model {verdict} the reference, on {self.rows:,} rows",
            [Grid(["check", "largest difference", "result"], checks)],
        )


def describe_evaluation(result: Measures) -> Document:
    scheme = getattr(result, "scheme", None)
    labels = list(map(str, result.confusion.index))
    title = f"Cross-validation ({scheme})" if scheme else "Evaluation"
    focus = (
        "Class metrics are means over the classes."
        if result.positive is None
        else f'The positive class is "{result.positive}".'
    )
    groups = result.group_by and f'Intervals respect the groups of "{result.group_by}".'
    lead = " ".join(filter(None, [focus, result.decision.describe(), groups]))
    parts: list[str | Grid] = [lead, metric_grid(result)]
    if len(labels) <= MOST_CLASSES_IN_A_MATRIX:
        cells = result.confusion.round().astype("int64").to_numpy().tolist()
        parts.append(
            Grid(
                ["actual \\ predicted", *labels],
                [[label, *row] for label, row in zip(labels, cells)],
            )
        )
    if len(labels) > 2:
        shown = ["sensitivity", "specificity", "ppv", "npv", "f1"]
        table = zip(labels, result.per_class["support"], result.per_class[shown].to_numpy())
        parts.append(
            Grid(
                ["class", "rows", *shown],
                [[label, round(n), *row] for label, n, row in table],
                most=50,
            )
        )
    if result.by:
        parts.append(subgroup_grid(result))
    return Document(f"{title} on {result.rows:,} rows", parts, result.notices)


def evaluation_facts(result: Measures) -> dict[str, Any]:
    """What `--json` prints of an evaluation."""
    facts = {
        "rows": result.rows,
        "positive": result.positive,
        "threshold": result.decision.threshold,
        **result.metrics,
    }
    for name in (
        "calibration_slope",
        "calibration_intercept",
        "prevalence",
        "intervals",
        "group_by",
        "baseline",
        "missing_share",
        "unseen_share",
        "notices",
        "scheme",
        "folds",
        "thresholds",
        "subgroups",
    ):
        if hasattr(result, name):
            facts[name] = getattr(result, name)
    confusion = {
        "classes": list(result.confusion.index),
        "counts": result.confusion.to_numpy().tolist(),
    }
    tables = {"per_class": result.per_class.reset_index(), "calibration": result.calibration}
    return facts | {"confusion": confusion} | tables
