"""One self-contained HTML file on a model and an evaluation of it."""

import os
from datetime import date
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from sqlnb.display import cell
from sqlnb.display.models import METHOD_NAMES
from sqlnb.display.results import metric_grid
from sqlnb.errors import OptionError
from sqlnb.evaluation.evaluate import Evaluation
from sqlnb.features.sample import sample_for
from sqlnb.files import replacing
from sqlnb.model import Model
from sqlnb.report.examples import examples
from sqlnb.report.summaries import associations, distributions
from sqlnb.sources import Source
from sqlnb.storage.tables import rule_rows

MOST_CLASSES_DRAWN = 60


def write_report(
    path: str | os.PathLike[str], model: Model, source: Source, result: Evaluation
) -> Path:
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise OptionError(
            f'A report is HTML, so "{path}" must end in .html. A browser can print it to PDF.'
        )
    snapshot, importance = model.snapshot, model.importance()
    sample = sample_for(source, snapshot.structure, None)
    columns = _columns_by_importance(model, importance)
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
            model=model,
            method=METHOD_NAMES[model.method],
            today=date.today().isoformat(),
            result=result,
            scheme=getattr(result, "scheme", None),
            metrics=metric_grid(result),
            confusion=result.confusion.iloc[shown, shown],
            classes=[str(label) for label in model.classes],
            curves=[
                (str(label), points.to_numpy()[:, 1:])
                for label, points in result.roc.groupby("class", sort=False)
            ],
            importance=importance,
            distributions=distributions(snapshot, sample, columns, MOST_CLASSES_DRAWN),
            associations=associations(snapshot, sample, columns),
            examples=examples(model, sample, result.decision),
            rules=rule_rows(snapshot),
            sampled=len(sample.labels),
        )
    )
    with replacing(path, [*source.header.paths, *model.store.files()]) as temporary:
        temporary.write_text(page, encoding="utf-8")
    return Path(path)


def _columns_by_importance(model: Model, importance: pd.DataFrame) -> list[str]:
    """An interaction's importance is shared among its columns."""
    structure = model.snapshot.structure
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
