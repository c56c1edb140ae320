"""The verbs. Each imports what it needs, so that help is instant."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Option

import sqlnb
from sqlnb.cli.app import command
from sqlnb.errors import OptionError

if TYPE_CHECKING:
    from sqlnb.cli.session import Session

Source = Annotated[str, Argument(help="A table or view, or a file or glob.", show_default=False)]
Target = Annotated[str, Option(help="The label column.", show_default=False)]
BatchName = Annotated[str | None, Option(help="A name for these rows, by which to forget them.")]
Replace = Annotated[bool, Option("--replace", help="Replace what exists under that name.")]
OutputFile = Annotated[
    Path | None, Option("-o", "--output", help="A Parquet, CSV, TSV, JSON Lines or xlsx file.")
]
Into = Annotated[str | None, Option(help="A table to create, beside the source.")]
Shown = Literal[
    "importance", "likelihood-ratios", "features", "classes", "counts", "moments",
    "log-probabilities", "rules", "batches"
]  # fmt: skip


def _show_model(session: "Session", model: "sqlnb.Model") -> None:
    from sqlnb.present.models import model_facts

    session.show(model.describe(), model_facts(model.name, model.card))


def _show_change(session: "Session", model: "sqlnb.Model", before: int) -> None:
    from sqlnb.present.document import Document
    from sqlnb.present.models import model_facts

    said = f'Model "{model.name}" now has {model.rows:,} rows ({model.rows - before:+,})'
    session.show(
        Document(f"{said} and {len(model.classes):,} classes."),
        model_facts(model.name, model.card),
    )


def _show_evaluation(session: "Session", result: Any) -> None:
    from sqlnb.present.results import evaluation_facts

    session.show(result.describe(), evaluation_facts(result))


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
    rows, con = session.source(source), session.connect(write=True, create=True)
    given = {
        "con": con,
        "name": session.name,
        "replace": replace,
        "batch": batch,
        **session.options,
    }
    if from_counts:
        _show_model(session, sqlnb.from_counts(rows, target=target or "class", **given))
    else:
        _show_model(session, sqlnb.fit(rows, target, like=like, **given))


def _deliver(
    session: "Session",
    verb: str,
    source: str,
    output: Path | None,
    into: str | None,
    replace: bool,
    view: bool = False,
) -> None:
    if output and into:
        raise OptionError("Give either -o or --into, not both.")
    is_local = session.source(source) == source
    if view and (is_local or not into):
        raise OptionError(
            "--view goes with --postgres and --into. In DuckDB, select from the model's macro."
        )
    model = session.model(write=into is not None and is_local)
    if into is not None and is_local:
        session.check_room(model.con, into, source, replace)
    rows = session.rows_for(model, source)
    result = getattr(model, verb)(rows, **session.options)
    if into is None:
        session.table(result, output, rows)
    else:
        session.store(result, into, rows, replace=replace, view=view)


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
    top: Annotated[int | None, Option(help="Only so many features a row.")] = None,
    output: OutputFile = None,
    into: Into = None,
    replace: Replace = False,
) -> None:
    """Give each feature's evidence for each row's prediction."""
    session.options["top"] = top
    _deliver(session, "explain", source, output, into, replace)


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
        session.table(result.predictions, output, result.source)
    if report is not None:
        session.done(f"Wrote {result.report(report)}")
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
    session.table(sqlnb.compare(session.source(source), target, **given, **session.options))


@command("report", "Decision", "Priors", "Weights", "Source")
def report(
    session: "Session",
    source: Source,
    output: Annotated[Path, Option("-o", "--output", help="The HTML file.")] = Path("report.html"),
) -> None:
    """Write an HTML report on a model and its results on labelled rows."""
    session.done(
        f"Wrote {session.model().report(output, session.source(source), **session.options)}"
    )


@command("verify", "Source")
def verify(session: "Session", source: Source) -> None:
    """Check the stored macro against the NumPy reference."""
    result = session.model().verify(session.source(source), **session.options)
    session.show(result.describe(), {"ok": result.ok, **vars(result)})
    if not result.ok:
        raise typer.Exit(1)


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
    before, is_here = model.rows, from_db is None or from_db.resolve() == session.db.resolve()
    shard = other if is_here else session.enter_context(sqlnb.load(other, from_db, read_only=True))
    _show_change(session, model.merge(shard, **session.options), before)


@command("configure", "Settings")
def configure(session: "Session") -> None:
    """Change alpha, the priors or another setting, without the data."""
    _show_model(session, session.model(write=True).configure(**session.options))


@command("show")
def show(
    session: "Session",
    table: Annotated[Shown | None, Option(help="Show one table instead.")] = None,
    output: OutputFile = None,
) -> None:
    """Describe a model."""
    model = session.model()
    if table is None and output is None:
        _show_model(session, model)
    elif table in ("importance", "likelihood-ratios"):
        session.table(getattr(model, table.replace("-", "_"))(), output)
    else:
        stored = model.store.table((table or "features").replace("-", "_"))
        session.table(stored.drop(columns="specification", errors="ignore"), output)


@command("list")
def list_(session: "Session") -> None:
    """List the models in a database."""
    from sqlnb.store.store import Store

    session.table(Store(session.connect(), session.name).catalogue())


@command("drop")
def drop(
    session: "Session",
    model: Annotated[str | None, Argument(help="The model, as --name gives it.")] = None,
) -> None:
    """Remove a model."""
    sqlnb.drop(model or session.name, session.connect(write=True))
    session.done(f'Dropped model "{model or session.name}"')


@command("export", "Decision", "Priors", "Output columns")
def export(
    session: "Session",
    source: Annotated[str, Argument(help="The table that the SQL scores.")] = "new_rows",
    format: Annotated[
        Literal["query", "script", "dbt", "model"],
        Option(
            help="A scoring query; a script or dbt models that also train; or the model itself."
        ),
    ] = "query",
    dialect: Annotated[str, Option(help="For a query: duckdb, spark or postgres.")] = "duckdb",
    train: Annotated[str | None, Option(help="For a script or dbt: the table to train on.")] = None,
    output: Annotated[
        Path | None, Option("-o", "--output", help="A file, or for dbt a folder.")
    ] = None,
    replace: Replace = False,
) -> None:
    """Write a model as SQL, or as one portable file."""
    from sqlnb.present.write import replacing

    if format != "query" and (dialect != "duckdb" or session.options):
        raise OptionError(f"--format {format} is for DuckDB, and takes no scoring options.")
    if format in ("script", "dbt") and train is None:
        raise OptionError(f"--format {format} needs --train, the table to train on.")
    model = session.model()
    if format in ("query", "script"):
        sql = (
            model.to_script(train or "", source)
            if format == "script"
            else model.to_sql(source, dialect, **session.options) + "\n"
        )
        if output is None:
            session.text(sql)
            return
        with replacing(output, [session.db]) as temporary:
            temporary.write_text(sql, encoding="utf-8", newline="")
    elif output is None:
        raise OptionError(f"--format {format} needs -o, the place to write to.")
    elif format == "dbt":
        model.to_dbt(output, train or "", source)
    else:
        model.save(output, replace=replace)
    session.done(f"Wrote {output}")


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
        _show_model(
            session, model.copy(session.connect(write=True, create=True), rename, replace=replace)
        )
