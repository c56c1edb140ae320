"""The verbs that say how good a model is."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

import sqlnb
from sqlnb.cli.app import command
from sqlnb.cli.arguments import OutputFile, Source, Target
from sqlnb.cli.flags import PANELS

if TYPE_CHECKING:
    from sqlnb.cli.session import Session


@command("evaluate", "Decision", "Threshold", "Subgroups", "Groups", "Priors", "Weights", "Source")
def evaluate(session: "Session", source: Source) -> None:
    """Measure a model on labelled rows."""
    asked = _threshold_flags(session)
    result = session.model().evaluate(session.source(source), **session.options)
    _show_evaluation(session, result, asked)


@command("cv", "Splitting", "Decision", "Threshold", "Subgroups", "Structure", "Settings", "Source")
def cv(
    session: "Session",
    source: Source,
    target: Target,
    output: Annotated[
        Path | None, Option("-o", "--output", help="A file for the out-of-fold predictions.")
    ] = None,
    report: Annotated[Path | None, Option(help="An HTML report of these results.")] = None,
) -> None:
    """Cross-validate. Nothing is stored."""
    con = session.connect(optional=True)
    asked = _threshold_flags(session)
    result = sqlnb.cross_validate(session.source(source), target, con=con, **session.options)
    if output is not None:
        session.out.table(result.predictions, output, result.source)
    if report is not None:
        session.out.done(f"Wrote {result.report(report)}")
    _show_evaluation(session, result, asked)


@command("compare", "Splitting", "Structure", "Settings", "Source")
def compare(
    session: "Session",
    source: Source,
    target: Annotated[str | None, Option(help="The label column.")] = None,
    methods: Annotated[
        str | None, Option(help="Methods to cross-validate: naive,tuned.", show_default="all")
    ] = None,
    models: Annotated[str | None, Option(help="Stored models to test as they are: a,b.")] = None,
    against: Annotated[
        str | None, Option(help="What the differences are from.", show_default="the first")
    ] = None,
    positive: Annotated[str | None, Option(help="The class whose AUC is shown.")] = None,
    peers: Annotated[
        bool | None, Option(help="Add scikit-learn's classifiers.", show_default="if installed")
    ] = None,
) -> None:
    """Test several methods or stored models on the same rows."""
    from sqlnb.present.decisions import describe_comparison

    table = sqlnb.compare(
        session.source(source),
        target,
        con=session.connect(optional=models is None),
        methods=methods.split(",") if methods else None,
        models=models.split(",") if models else None,
        against=against,
        positive=positive,
        peers=peers,
        **session.options,
    )
    if sys.stdout.isatty() and not session.out.as_json:
        session.out.show(describe_comparison(table, against), None)
    else:
        session.out.table(table)


@command("drift", "Source")
def drift(session: "Session", source: Source, output: OutputFile = None) -> None:
    """Show how far each column has moved from the training rows."""
    model = session.model()
    rows = session.rows_for(model, source)
    session.out.table(model.drift(rows), output, rows)


@command("report", "Decision", "Subgroups", "Groups", "Priors", "Weights", "Source")
def report(
    session: "Session",
    source: Source,
    output: Annotated[Path, Option("-o", "--output", help="The HTML file.")] = Path("report.html"),
) -> None:
    """Write an HTML report on a model and its results on labelled rows."""
    session.out.done(
        f"Wrote {session.model().report(output, session.source(source), **session.options)}"
    )


@command("verify", "Source")
def verify(
    session: "Session",
    source: Source,
    recount: Annotated[
        bool | None,
        Option(
            help="Compare the stored counts with those of SOURCE.",
            show_default="if it is the training rows",
        ),
    ] = None,
) -> None:
    """Check the scores, the macros and the counts against the NumPy reference."""
    result = session.model().verify(session.source(source), recount=recount, **session.options)
    session.out.show(
        result.describe(),
        {"ok": result.ok, "max_difference": result.max_difference, **vars(result)},
    )
    if not result.ok:
        raise typer.Exit(1)


def _threshold_flags(session: "Session") -> dict[str, Any]:
    """They are about what to show, so they are taken out of the options."""
    names = [flag.name for flag in PANELS["Threshold"]]
    return {name: session.options.pop(name) for name in names if name in session.options}


def _show_evaluation(session: "Session", result: Any, asked: dict[str, Any]) -> None:
    from sqlnb.present.decisions import describe_threshold, threshold_grid
    from sqlnb.present.results import evaluation_facts

    document = result.describe()
    facts = evaluation_facts(result)
    parts = list(document.parts)
    if asked.pop("thresholds", False):
        parts.append(threshold_grid(result))
    if asked:
        facts["chosen_threshold"] = result.at_threshold(result.threshold_for(**asked))
        parts += describe_threshold(facts["chosen_threshold"], result.positive)
    session.out.show(replace(document, parts=parts), facts)
