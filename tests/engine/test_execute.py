"""`--show-sql` shows everything, because nothing else hands SQL to DuckDB or builds on it."""

import inspect
import logging
from functools import wraps
from pathlib import Path

import duckdb
import pandas as pd

import sqlnb
from sqlnb.engine import execute
from sqlnb.present.formats import SUFFIXES, write_file
from tests.helpers import PENGUINS

# These run nothing but a query that has been shown, or no query at all.
HARMLESS = {
    *("fetchall", "fetchnumpy", "df", "to_arrow_table", "iter_rows", "sql_query"),
    *("cursor", "close", "register", "unregister", "from_df", "from_arrow", "query_progress"),
    *("extract_statements", "get_table_names", "list_filesystems"),
}
PACKAGE = Path(sqlnb.__file__).parent


def watch(monkeypatch):
    """The places in the package, other than execute.py, that call any other method of DuckDB's."""
    strays = set()

    def watched(name, method):
        @wraps(method)
        def call(*arguments, **options):
            caller = inspect.currentframe().f_back
            file = caller.f_code.co_filename
            if file.startswith(str(PACKAGE)) and file != execute.__file__:
                strays.add(f"{Path(file).relative_to(PACKAGE)}:{caller.f_lineno} {name}")
            return method(*arguments, **options)

        return call

    for owner in (duckdb.DuckDBPyConnection, duckdb.DuckDBPyRelation):
        for name, method in inspect.getmembers(owner, inspect.isroutine):
            if not name.startswith("_") and name not in HARMLESS:
                monkeypatch.setattr(owner, name, watched(name, method))
    return strays


def test_all_sql_goes_through_one_place_and_is_logged(monkeypatch, caplog, tmp_path):
    strays = watch(monkeypatch)
    caplog.set_level(logging.DEBUG, "sqlnb.sql")
    frame = pd.read_csv(PENGUINS)[["species", "island", "body_mass_g", "year"]]
    model = sqlnb.fit(
        frame, "species", method="naive", con=tmp_path / "m.duckdb", where="year < 2009"
    )
    for suffix in SUFFIXES:
        write_file(model.predict(frame), tmp_path / f"rows{suffix}")
        model.drift(tmp_path / f"rows{suffix}")
    model.update(frame, batch="late", where="year = 2009").forget(batch="late").verify(frame)
    model.report(tmp_path / "r.html", frame, by="year")
    model.next_questions({"island": "Dream"})
    model.save(tmp_path / "saved.duckdb")
    for method in ("naive", "tree"):
        sqlnb.cross_validate(frame, "species", method=method, folds=2).predictions.fetchall()
    sqlnb.NaiveBayesClassifier(method="naive").fit(frame[["year"]], frame["species"]).predict(
        frame[["year"]]
    )
    model.close()
    assert not sorted(strays)
    assert "year = 2009" in caplog.text and "copy (" in caplog.text
