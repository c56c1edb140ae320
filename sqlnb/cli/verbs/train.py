"""The verbs that make a model, or change it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import sqlnb
from sqlnb.cli.app import command
from sqlnb.cli.arguments import BatchName, Replace, Source

if TYPE_CHECKING:
    from sqlnb.cli.session import Session


@command("fit", "Structure", "Settings", "Source")
def fit(
    session: "Session",
    source: Source,
    target: Annotated[str | None, Option(help="The label column.")] = None,
    replace: Replace = False,
    batch: BatchName = None,
    like: Annotated[
        str | None, Option(help="Reuse this model's structure, as for a shard.")
    ] = None,
    from_counts: Annotated[
        bool, Option("--from-counts", help="SOURCE is (feature, value, class, count).")
    ] = False,
) -> None:
    """Train a model and store it."""
    rows = session.source(source)
    con = session.connect(write=True, create=True)
    given = {
        "con": con,
        "name": session.name,
        "replace": replace,
        "batch": batch,
        **session.options,
    }
    if from_counts:
        session.show_model(sqlnb.from_counts(rows, target=target or "class", **given))
    else:
        session.show_model(sqlnb.fit(rows, target, like=like, **given))


@command("update", "Settings", "Source")
def update(session: "Session", source: Source, batch: BatchName = None) -> None:
    """Learn from more rows."""
    model = session.model(write=True)
    before = model.rows
    _show_change(session, model.update(session.source(source), batch, **session.options), before)


@command("forget", "Weights", "Source")
def forget(
    session: "Session",
    source: Annotated[str | None, Argument(help="The rows to forget.")] = None,
    batch: Annotated[
        str | None, Option(help="The batch to forget, or that the rows came in.")
    ] = None,
) -> None:
    """Unlearn a batch, or some rows."""
    model = session.model(write=True)
    before = model.rows
    _show_change(
        session, model.forget(source and session.source(source), batch, **session.options), before
    )


@command("merge", "Priors")
def merge(
    session: "Session",
    other: Annotated[str, Argument(help="The model to add. It is not changed.")],
    from_db: Annotated[Path | None, Option(help="Its database, if that is another.")] = None,
) -> None:
    """Add another model's counts to a model."""
    model = session.model(write=True)
    before = model.rows
    is_here = from_db is None or from_db.resolve() == session.db.resolve()
    shard = other if is_here else session.enter_context(sqlnb.load(other, from_db, read_only=True))
    _show_change(session, model.merge(shard, **session.options), before)


@command("configure", "Settings", "Decision")
def configure(session: "Session") -> None:
    """Change alpha, the priors, the threshold or another setting, without the data."""
    session.show_model(session.model(write=True).configure(**session.options))


def _show_change(session: "Session", model: "sqlnb.Model", before: int) -> None:
    from sqlnb.present.document import Document
    from sqlnb.present.models import model_facts

    said = f'Model "{model.name}" now has {model.rows:,} rows ({model.rows - before:+,})'
    session.out.show(
        Document(f"{said} and {len(model.classes):,} classes."),
        model_facts(model.name, model.card),
    )
