"""`Model.to_sql`: scoring as one self-contained SELECT."""

from sqlnb.core.scorecard import Scorecard
from sqlnb.engine.templates import Sql, macros, quoting
from sqlnb.errors import OptionError
from sqlnb.score.predict import Output, predict_sql
from sqlnb.sources.catalog import name_parts, qualified
from sqlnb.sources.files import is_path


def scoring_query(card: Scorecard, source: str, dialect: str, output: Output) -> str:
    return str(predict_sql(card, table_named(source, dialect), None, dialect, output))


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
        return macros("score/scoring.sql").table_or_file(quote.string(source))
    return qualified(name_parts(source), dialect)
