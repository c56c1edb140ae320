"""A result's rows as a file: Parquet, CSV, TSV, JSON or a workbook."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyRelation as Relation

from sqlnb.engine.execute import plan_over
from sqlnb.engine.templates import Sql, macros
from sqlnb.errors import OptionError, notify
from sqlnb.present.workbook import write_workbook
from sqlnb.present.write import PathName, replacing

SUFFIXES = (".parquet", ".csv", ".tsv", ".jsonl", ".xlsx")

# Text that a spreadsheet would run. Python and DuckDB read the pattern alike. After a sign, it
# takes a call, a link or a calculation, so that -5, +44 20, +++ and @ann stay as they are.
_CALL = r"[A-Za-z][\w.]*\s*\("
_LINK = r"\||!\$?\w|'#"
_CALCULATION = r"""[\w)"]\s*[*^&=]\s*[\w("]|[^eE+\s-]\s*\+\s*[\w("]"""
_FORMULA = rf"(?s)^\s*(=.|[-+@].*({_CALL}|{_LINK})|[-+].*({_CALCULATION}))"
_OPENERS = [ord(character) for character in "=+-@ \t\r\n"]
_DISARMED = re.compile(rb"""'(?<![^,\t\n"]')\s*[-=+@]""")  # such a cell, in the written file


def write_file(rows: Relation, path: PathName, inputs: Iterable[PathName] = ()) -> None:
    """Stream the rows to a file, in the format that its suffix names."""
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise OptionError(f'Cannot tell the format of "{path}". Use {", ".join(SUFFIXES)}.')
    with replacing(path, inputs) as draft:
        if suffix == ".parquet":
            plan_over(
                rows,
                "result_rows",
                macros("engine/files.sql").to_parquet(str(draft), len(rows.columns)),
            )
        elif suffix == ".jsonl":
            write_json(rows, draft, as_array=False)
        elif suffix == ".xlsx":
            write_workbook(rows, draft)
        else:
            _write_for_spreadsheets(rows, draft, "\t" if suffix == ".tsv" else ",")
            if _has_disarmed_cells(draft):
                notify(
                    f'Text that a spreadsheet would run as a formula begins with \' in "{path}". '
                    "Parquet, JSON Lines, xlsx and a pipe keep it exactly as it is."
                )


def write_exact_csv(rows: Relation, path: Path) -> None:
    plan_over(rows, "result_rows", _sql().to_delimited(_sql().everything(), str(path), ","))


def write_json(rows: Relation, path: Path, *, as_array: bool) -> None:
    values = [
        (name, _finite(_sql().column(name), kind)) for name, kind in zip(rows.columns, rows.types)
    ]
    plan_over(rows, "result_rows", _sql().to_json(_sql().select(values), str(path), as_array))


def _finite(value: Sql, kind: Any) -> Sql:
    """A value of a DuckDB type, with NULL for each NaN and infinity in it."""
    sql = _sql()
    if kind.id in ("float", "double"):
        return sql.finite(value)
    if not re.search("FLOAT|DOUBLE", str(kind)):
        return value
    if kind.id in ("list", "array"):
        return sql.each_item(value, _finite(sql.item(), dict(kind.children)["child"]))
    if kind.id == "map":
        return sql.each_entry(value, _finite(sql.item(), dict(kind.children)["value"]))
    if kind.id == "struct":
        fields = {name: _finite(sql.field(value, name), part) for name, part in kind.children}
        return sql.with_fields(value, fields)
    return value


def _write_for_spreadsheets(rows: Relation, path: Path, delimiter: str) -> None:
    sql = _sql()
    values = []
    for name, kind in zip(rows.columns, rows.types):
        value = sql.column(name)
        if kind.id in ("varchar", "enum", "blob", "variant", "union"):
            value = sql.never_a_formula(sql.as_text(value), _OPENERS, _FORMULA)
        values.append(("'" + name if re.match(_FORMULA, name) else name, value))
    plan_over(rows, "result_rows", sql.to_delimited(sql.select(values), str(path), delimiter))


def _has_disarmed_cells(path: Path) -> bool:
    with path.open("rb") as file:
        while lines := file.read(2**24) + file.readline():
            if _DISARMED.search(lines):
                return True
    return False


def _sql() -> Any:
    return macros("present/output.sql")
