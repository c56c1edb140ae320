"""One self-contained HTML file on a model and an evaluation of it."""

import os
from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import Any

import jinja2

from sqlnb.core.scorecard import Scorecard
from sqlnb.errors import OptionError
from sqlnb.evaluate.importance import column_importance, importance
from sqlnb.evaluate.measures import Measures
from sqlnb.features.sample import sample_for
from sqlnb.methods import method_of
from sqlnb.present.charts import Chart, bars
from sqlnb.present.document import cell
from sqlnb.present.metrics import metric_grid
from sqlnb.present.numbers import percent
from sqlnb.present.report import columns, decisions, results
from sqlnb.present.report.effects import effect_charts
from sqlnb.present.report.privacy import LEAST_ROWS, Disclosure
from sqlnb.present.report.rules import rule_table
from sqlnb.present.report.typical import typical_rows
from sqlnb.present.report.verdict import can_rank, headlines, verdict
from sqlnb.present.write import replacing
from sqlnb.sources import Source

MOST_IMPORTANT = 20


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
    shown = Disclosure(card, sample_for(source, card.structure, None, glance=False))
    positive = result.decision.positive_class(card.snapshot)
    page = _template().render(
        today=date.today().isoformat(),
        least_rows=LEAST_ROWS,
        **_of_results(result, shown),
        **_of_model(shown, positive),
    )
    with replacing(path, [*source.header.paths, *inputs]) as draft:
        draft.write_text(page, encoding="utf-8")
    return Path(path)


def _of_results(result: Measures, shown: Disclosure) -> dict[str, Any]:
    positive = None if result.positive is None else shown.class_name(result.positive)
    curves = [results.roc(result, shown), results.calibration(result, positive)]
    labels = result.confusion.index
    return {
        "rows": result.rows,
        "scheme": getattr(result, "scheme", None),
        "positive": positive,
        "decision": result.decision.describe(),
        "verdict": verdict(result, positive),
        "notices": [shown.without_rare_labels(notice, labels) for notice in result.notices],
        "headlines": headlines(result),
        "metrics": metric_grid(result),
        "confusions": results.confusions(result, shown),
        "curves": [chart for chart in curves if chart],
        "by_class": results.class_table(result, shown) if len(labels) > 2 else None,
        "decisions": _of_decisions(result, positive),
        "subgroups": decisions.subgroup_table(result) if result.by else None,
    }


def _of_decisions(result: Measures, positive: str | None) -> dict[str, Any] | None:
    if positive is None or result.prevalence is None or not can_rank(result):
        return None
    return {
        "charts": [
            decisions.gains_curve(result, positive),
            decisions.decision_curve(result, result.prevalence),
        ],
        "thresholds": decisions.threshold_table(result, result.prevalence),
    }


def _of_model(shown: Disclosure, positive: int | None) -> dict[str, Any]:
    card = shown.card
    names = list(column_importance(card))
    of_interest = {k: name for k, name in shown.classes.items() if positive in (None, k)}
    return {
        "target": card.structure.target.name,
        "method": method_of(card.snapshot).title,
        "classes": len(card.classes),
        "trained_on": card.snapshot.tally.rows,
        "importance": _importance(card),
        "left_out": card.structure.left_out,
        "effects": effect_charts(shown, names, of_interest),
        "rules": rule_table(shown),
        "typical": typical_rows(shown, names, positive),
        "distributions": columns.distributions(shown, names),
        "associations": columns.associations(shown, names),
    }


def _importance(card: Scorecard) -> Chart | None:
    table = importance(card)
    top = table[:MOST_IMPORTANT]
    note = "Share of the model’s evidence"
    note += f": the top {len(top)} of {len(table):,}." if len(top) < len(table) else "."
    shares = {"importance": top["importance"].to_numpy()}
    return (
        bars("Importance", note, list(top["feature"]), shares, percent, 720) if len(top) else None
    )


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["cell"] = cell
    return environment.get_template("report.html")
