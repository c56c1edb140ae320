"""One self-contained HTML file on a model and an evaluation of it."""

import os
from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from sqlnb.core.scorecard import Scorecard
from sqlnb.core.structure import Structure
from sqlnb.errors import OptionError
from sqlnb.evaluate.evaluate import Measures
from sqlnb.evaluate.importance import importance
from sqlnb.features.sample import sample_for
from sqlnb.features.target import typed_labels
from sqlnb.methods import method_of
from sqlnb.present.document import cell
from sqlnb.present.metrics import metric_grid
from sqlnb.present.report.examples import examples
from sqlnb.present.report.summaries import associations, distributions
from sqlnb.present.write import replacing
from sqlnb.sources import Source
from sqlnb.store.tables import rule_rows

MOST_CLASSES_DRAWN = 60


def write_report(
    path: str | os.PathLike[str],
    card: Scorecard,
    source: Source,
    result: Measures,
    inputs: Iterable[Path] = (),
) -> Path:
    """Neither the source's files nor the other `inputs` are overwritten."""
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise OptionError(
            f'A report is HTML, so "{path}" must end in .html. A browser can print it to PDF.'
        )
    shares = importance(card)
    sample = sample_for(source, card.structure, None)
    columns = _columns_by_importance(card.structure, shares)
    shown = (
        result.confusion.sum(axis=1)
        .reset_index(drop=True)
        .nlargest(MOST_CLASSES_DRAWN)
        .index.sort_values()
    )
    page = (
        _environment()
        .get_template("report.html")
        .render(
            snapshot=card.snapshot,
            is_averaged=card.link == "average",
            method=method_of(card.snapshot).title,
            today=date.today().isoformat(),
            result=result,
            scheme=getattr(result, "scheme", None),
            metrics=metric_grid(result),
            confusion=result.confusion.iloc[shown, shown],
            classes=[str(label) for label in typed_labels(card.snapshot)],
            curves=[
                (str(label), points.to_numpy()[:, 1:])
                for label, points in result.roc.groupby("class", sort=False)
            ],
            importance=shares,
            distributions=distributions(card.snapshot, sample, columns, MOST_CLASSES_DRAWN),
            associations=associations(card.snapshot, sample, columns),
            examples=examples(card, sample, result.decision),
            rules=rule_rows(card.snapshot),
            sampled=len(sample.labels),
        )
    )
    with replacing(path, [*source.header.paths, *inputs]) as temporary:
        temporary.write_text(page, encoding="utf-8")
    return Path(path)


def _columns_by_importance(structure: Structure, importance: pd.DataFrame) -> list[str]:
    """An interaction's importance is shared among its columns."""
    members = {
        feature.name: feature.columns for feature in structure.features if feature.kind != "tree"
    }
    totals = dict.fromkeys(structure.column, 0.0)
    for name, amount in zip(importance["feature"], importance["importance"]):
        for column in (columns := members.get(name, (name,))):
            totals[column] += amount / len(columns)
    return sorted(totals, key=lambda column: -totals[column])


def _percent(share: Any, digits: int = 1) -> str:
    return "–" if pd.isna(share) else f"{share:.{digits}%}"


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "cell": cell,
        "percent": _percent,
        "whole": lambda number: f"{number:,.0f}",
    }
    environment.globals["zip"] = zip
    return environment
