"""The verbs that look at stored models, and remove them."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import sqlnb
from sqlnb.cli.app import command
from sqlnb.cli.arguments import OutputFile

if TYPE_CHECKING:
    from sqlnb.cli.session import Session


class Shown(StrEnum):
    importance = "importance"
    likelihood_ratios = "likelihood-ratios"
    features = "features"
    classes = "classes"
    counts = "counts"
    moments = "moments"
    log_probabilities = "log-probabilities"
    rules = "rules"
    batches = "batches"


@command("show")
def show(
    session: "Session",
    table: Annotated[Shown | None, Option(help="Show one table instead.")] = None,
    output: OutputFile = None,
) -> None:
    """Describe a model."""
    model = session.model()
    if table is None and output is None:
        session.show_model(model)
    elif table in ("importance", "likelihood-ratios"):
        session.out.table(getattr(model, table.replace("-", "_"))(), output)
    else:
        stored = model.store.table((table or "features").replace("-", "_"))
        session.out.table(stored.drop(columns="specification", errors="ignore"), output)


@command("effects")
def effects(
    session: "Session",
    column: Annotated[str, Argument(help="One of the model's columns.")],
    positive: Annotated[str | None, Option(help="The class of interest.")] = None,
    output: OutputFile = None,
) -> None:
    """Show what each value of a column adds to the log odds."""
    session.out.table(session.model().effects(column, positive), output)


@command("list")
def list_(session: "Session") -> None:
    """List the models in a database."""
    from sqlnb.store.store import catalogue

    session.out.table(catalogue(session.connect()))


@command("drop")
def drop(
    session: "Session",
    model: Annotated[str | None, Argument(help="The model, as --name gives it.")] = None,
) -> None:
    """Remove a model."""
    sqlnb.drop(model or session.name, session.connect(write=True))
    session.out.done(f'Dropped model "{model or session.name}"')
