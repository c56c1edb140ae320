"""The verbs that take a model out of its database, and into another."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import sqlnb
from sqlnb.cli.app import command
from sqlnb.cli.arguments import Replace
from sqlnb.errors import OptionError

if TYPE_CHECKING:
    from sqlnb.cli.session import Session


class Format(StrEnum):
    query = "query"
    script = "script"
    dbt = "dbt"
    model = "model"


@command("export", "Decision", "Priors", "Output columns")
def export(
    session: "Session",
    source: Annotated[str, Argument(help="The table that the SQL scores.")] = "new_rows",
    format: Annotated[
        Format,
        Option(
            help="A scoring query; a script or dbt models that also train; or the model itself."
        ),
    ] = Format.query,
    dialect: Annotated[str, Option(help="For a query: duckdb, spark or postgres.")] = "duckdb",
    inline: Annotated[
        bool, Option(help="For a query: hold its own numbers, or join the stored tables.")
    ] = True,
    incremental_by: Annotated[
        str | None, Option(help="For dbt: a column, such as a load time, that tells new rows.")
    ] = None,
    train: Annotated[str | None, Option(help="For a script or dbt: the table to train on.")] = None,
    output: Annotated[
        Path | None, Option("-o", "--output", help="A file, or for dbt a folder.")
    ] = None,
    replace: Replace = False,
) -> None:
    """Write a model as SQL, or as one portable file."""
    from sqlnb.present.write import replacing

    if format != "query" and (dialect != "duckdb" or session.options or not inline):
        raise OptionError(f"--format {format} is for DuckDB, and takes no scoring options.")
    if format in ("script", "dbt") and train is None:
        raise OptionError(f"--format {format} needs --train, the table to train on.")
    if format != "dbt" and incremental_by is not None:
        raise OptionError("--incremental-by goes with --format dbt.")
    model = session.model()
    if format in ("query", "script"):
        sql = (
            model.to_script(train or "", source)
            if format == "script"
            else model.to_sql(source, dialect, inline=inline, **session.options) + "\n"
        )
        if output is None:
            session.out.text(sql)
            return
        with replacing(output, [session.db]) as temporary:
            temporary.write_text(sql, encoding="utf-8", newline="")
    elif output is None:
        raise OptionError(f"--format {format} needs -o, the place to write to.")
    elif format == "dbt":
        model.to_dbt(output, train or "", source, incremental_by=incremental_by)
    else:
        model.save(output, replace=replace)
    session.out.done(
        f"Wrote {output}. It holds the model's category names, words and counts, "
        "and no rows or hashes of rows."
    )


@command("import")
def import_(
    session: "Session",
    file: Annotated[Path, Argument(help="A file from export --format model, or another database.")],
    replace: Replace = False,
    rename: Annotated[str | None, Option(help="Store it under this name.")] = None,
) -> None:
    """Copy a model from a file into the database."""
    names = sqlnb.list_models(file)
    with sqlnb.load(names[0] if len(names) == 1 else session.name, file, read_only=True) as model:
        session.show_model(
            model.copy(session.connect(write=True, create=True), rename, replace=replace)
        )
