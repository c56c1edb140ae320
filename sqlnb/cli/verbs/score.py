"""The verbs that score a table."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from sqlnb.cli.app import command
from sqlnb.cli.arguments import Into, OutputFile, Replace, Source
from sqlnb.errors import OptionError

if TYPE_CHECKING:
    from sqlnb.cli.session import Session


@command("predict", "Decision", "Priors", "Output columns", "Source")
def predict(
    session: "Session",
    source: Source,
    output: OutputFile = None,
    into: Into = None,
    replace: Replace = False,
    view: Annotated[bool, Option("--view", help="With --postgres, make --into a view.")] = False,
) -> None:
    """Score rows."""
    _deliver(session, "predict", source, output, into, replace, view)


@command("explain", "Decision", "Priors", "Source")
def explain(
    session: "Session",
    source: Source,
    top: Annotated[int | None, Option(help="Only so many reasons a row.")] = None,
    keep: Annotated[
        list[str] | None, Option(help="Input columns to keep, such as a key: a,b.")
    ] = None,
    output: OutputFile = None,
    into: Into = None,
    replace: Replace = False,
) -> None:
    """Give each column's evidence for each row's prediction."""
    session.options |= {
        "top": top,
        "keep": [name for part in keep or () for name in part.split(",")],
    }
    _deliver(session, "explain", source, output, into, replace)


def _deliver(
    session: "Session",
    verb: str,
    source: str,
    output: Path | None,
    into: str | None,
    replace: bool,
    view: bool = False,
) -> None:
    from sqlnb.cli.into import check_room, create
    from sqlnb.evaluate.unfamiliar import unfamiliar_rows

    if output and into:
        raise OptionError("Give either -o or --into, not both.")
    is_local = session.source(source) == source
    if view and (is_local or not into):
        raise OptionError(
            "--view goes with --postgres and --into. In DuckDB, select from the model's macro."
        )
    model = session.model(write=into is not None and is_local)
    if into is not None and is_local:
        check_room(model.con, into, source, replace)
    rows = session.rows_for(model, source)
    result = getattr(model, verb)(rows, **session.options)
    for notice in unfamiliar_rows(model.snapshot, rows):
        session.out.notice(notice)
    if into is None:
        session.out.table(result, output, rows)
    else:
        create(result, into, rows, replace=replace, view=view)
        session.out.done(f"Created {into}")
