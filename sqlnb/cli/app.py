"""The Typer application, and the decorator that makes a function one of its commands."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from sqlnb.cli.flags import PANELS
from sqlnb.errors import OptionError

app = typer.Typer(
    help="A Naive Bayes classifier that lives in your database.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.callback(invoke_without_command=True)
def _version(
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    if version:
        from importlib import metadata

        print(metadata.version("sqlnb"))
        raise typer.Exit


def _shared(
    *,
    db: Annotated[Path, typer.Option(help="The DuckDB database.")] = Path("models.duckdb"),
    name: Annotated[str, typer.Option(help="The model.")] = "model",
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    show_sql: Annotated[
        bool, typer.Option("--show-sql", help="Print each statement to stderr.")
    ] = False,
) -> None:
    """The flags of every command."""


def command(verb: str, *panels: str) -> Callable[[Callable[..., None]], None]:
    """The function gets a `Session`, whose `options` are the flags of `panels` that were given."""

    def register(function: Callable[..., None]) -> None:
        flags = {
            flag.name: (flag, panel) for panel in (*panels, "DuckDB") for flag in PANELS[panel]
        }

        def run(db: Path, name: str, as_json: bool, show_sql: bool, **given: Any) -> None:
            from sqlnb.cli.session import Session

            values = {key: given.pop(key) for key in flags}
            options = {
                key: flags[key][0].parse(v) for key, v in values.items() if v not in (None, [])
            }
            if "rule" in options:
                if options.get("rules"):
                    raise OptionError(
                        "--rules mines rules, and --rule gives your own. Use one or the other."
                    )
                options["rules"] = options.pop("rule")
            with Session(db, name, as_json, show_sql, options) as session:
                function(session, **given)

        own = list(inspect.signature(function).parameters.values())[1:]
        extra = [flag.parameter(panel) for flag, panel in flags.values()]
        parameters = [*own, *inspect.signature(_shared).parameters.values(), *extra]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        app.command(verb, help=function.__doc__)(run)

    return register
