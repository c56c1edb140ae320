"""`Model.to_sql`: scoring as one self-contained SELECT."""

from sqlnb.counting.snapshot import Snapshot
from sqlnb.errors import OptionError
from sqlnb.files import is_path
from sqlnb.scoring.predict import Output, predict_sql
from sqlnb.scoring.scorecard import Scorecard
from sqlnb.sources.catalog import name_parts, qualified
from sqlnb.templates import Sql, macros, quoting


def scoring_query(
    snapshot: Snapshot, card: Scorecard, source: str, dialect: str, output: Output
) -> str:
    return str(predict_sql(snapshot, card, table_named(source, dialect), None, dialect, output))


def table_named(source: str, dialect: str = "duckdb") -> Sql:
    """A table, perhaps with its schema; or, in DuckDB, a CSV or Parquet file."""
    if not isinstance(source, str):
        raise OptionError(f"Exported SQL reads a table by its name, not a {type(source).__name__}.")
    quote = quoting(dialect)
    if "." in source and is_path(source):
        if dialect != "duckdb" or source.lower().endswith(".xlsx"):
            raise OptionError(
                f'Exported {dialect} SQL cannot read "{source}". Give the name of a table.'
            )
        return macros("scoring.sql").table_or_file(quote.string(source))
    return qualified(name_parts(source), dialect)
