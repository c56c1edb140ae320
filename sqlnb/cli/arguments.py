"""The arguments that several verbs share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Source = Annotated[
    str, Argument(help="A table, a query, or a file, glob, folder or URL.", show_default=False)
]
Target = Annotated[str, Option(help="The label column.", show_default=False)]
BatchName = Annotated[str | None, Option(help="A name for these rows, by which to forget them.")]
Replace = Annotated[bool, Option("--replace", help="Replace what exists under that name.")]
OutputFile = Annotated[
    Path | None, Option("-o", "--output", help="A Parquet, CSV, TSV, JSON Lines or xlsx file.")
]
Into = Annotated[str | None, Option(help="A table to create, in --db or on the --postgres server.")]
