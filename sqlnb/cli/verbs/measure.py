"""The verbs that say how good a model is."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

import sqlnb
from sqlnb.cli.app import command
from sqlnb.cli.arguments import Source, Target

if TYPE_CHECKING:
    from sqlnb.cli.session import Session


@command("evaluate", "Decision", "Priors", "Weights", "Source")
def evaluate(session: "Session", source: Source) -> None:
    """Measure a model on labelled rows."""
    _show_evaluation(session, session.model().evaluate(session.source(source), **session.options))


@command("cv", "Splitting", "Decision", "Structure", "Settings", "Source")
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
    result = sqlnb.cross_validate(session.source(source), target, con=con, **session.options)
    if output is not None:
        session.out.table(result.predictions, output, result.source)
    if report is not None:
        session.out.done(f"Wrote {result.report(report)}")
    _show_evaluation(session, result)


@command("compare", "Splitting", "Structure", "Settings", "Source")
def compare(
    session: "Session",
    source: Source,
    target: Target,
    methods: Annotated[str, Option(help="The methods to compare.")] = "naive,tuned,tree,forest",
    peers: Annotated[
        bool | None, Option(help="Add scikit-learn's classifiers.", show_default="if installed")
    ] = None,
) -> None:
    """Cross-validate several methods on the same folds."""
    given: dict[str, Any] = {
        "con": session.connect(optional=True),
        "methods": methods.split(","),
        "peers": peers,
    }
    session.out.table(sqlnb.compare(session.source(source), target, **given, **session.options))


@command("report", "Decision", "Priors", "Weights", "Source")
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


def _show_evaluation(session: "Session", result: Any) -> None:
    from sqlnb.present.results import evaluation_facts

    session.out.show(result.describe(), evaluation_facts(result))
