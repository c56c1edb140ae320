"""Rendering of the templates in sql/, for one dialect at a time.

A template can print only `Sql`: the result of a filter below, of a macro, or of another
template. Anything else is an error, so a user's text cannot reach a statement unquoted.
"""

import json
import math
import operator
import re
import sys
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.util import cache_from_source
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import jinja2
import numpy as np
import orjson
import pandas as pd

from sqlnb.core import characters, limits, missing
from sqlnb.errors import OptionError, choices

__all__ = ["DISTRIBUTIONS", "Sql", "engine", "identifier", "macros", "quoting", "render"]

# A wheel has the templates inside the package, and a checkout has them beside it.
_PACKAGE = Path(__file__).parent.parent
FOLDER = _PACKAGE / "sql" if (_PACKAGE / "sql").is_dir() else _PACKAGE.parent / "sql"
_ONE_TERM = re.compile(r"""\w+(\.(\w+|"[^"]+"))?(::\w+)?""")
# What a terminal would obey. A string escapes these, so that its SQL is safe to print.
_CONTROL = re.compile(r"[\x01-\x08\x0b-\x1f\x7f-\x9f]")
# In UTF-8, what is no part of those or of NUL. The last of them begin with C2.
_HARMLESS_BYTES = bytes({9, 10, *range(0x20, 0x100)} - {0x7F, 0xC2})
DISTRIBUTIONS = sorted(path.stem for path in (FOLDER / "features/distributions").glob("*.sql"))


class Sql(str):
    """Text that is known to be SQL. What a string's own methods make of it is plain text again."""

    __slots__ = ()


@dataclass(frozen=True)
class Quoting:
    """How one dialect writes names and literals."""

    name_quote: str = '"'
    string_prefix: str = ""
    backslashes: bool = False  # whether a backslash escapes the next character of a string
    spelled_out: str | None = None  # a pattern for the characters to write as chr(code)
    double_suffix: str = ""
    longest_name: int | None = None  # in bytes
    types: Mapping[str, str] | None = None  # the label types that it has, by DuckDB's names

    def identifier(self, name: str) -> Sql:
        if not name or "\0" in name:
            raise OptionError(f"{name!r} cannot be a name in SQL. Rename it.")
        if self.longest_name and len(name.encode()) > self.longest_name:
            raise OptionError(
                f'The name "{name}" is longer than the {self.longest_name} bytes that this '
                "database keeps. Shorten the column's name, or the label."
            )
        quote = self.name_quote
        quoted = quote + str(name).replace(quote, quote * 2) + quote
        if quote == "`" and "${" in name:  # Spark would substitute it, unless a string parts it
            halves = quoted.replace("\\", "\\\\").replace("'", "\\047").replace("${", "$' '{")
            return Sql(f"identifier('{halves}')")
        return Sql(quoted)

    def string(self, text: str) -> Sql:
        text = str(text)  # a subclass might replace in its own way
        if self._needs_only_quotes(text):
            return Sql("'" + text.replace("'", "''") + "'")
        if "\0" in text and self.spelled_out is None:
            raise OptionError(f"This database cannot hold {text!r}: it has a NUL character.")
        if self.spelled_out and len(parts := re.split(f"({self.spelled_out})", text)) > 1:
            pieces = (  # the characters that it was split at are in the odd places
                f"chr({ord(part)})" if place % 2 else self.string(part)
                for place, part in enumerate(parts)
                if part
            )
            return Sql(f"concat({', '.join(pieces)})")
        if self.backslashes:
            text = text.replace("\\", "\\\\").replace("'", "\\047")
            text = _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
            return Sql(f"{self.string_prefix}'{text}'")
        if _CONTROL.search(text):  # DuckDB's escapes are of bytes, and only in an E string
            text = text.replace("\\", "\\\\").replace("'", "''")
            return Sql(f"E'{_CONTROL.sub(_as_bytes, text)}'")
        return Sql("'" + text.replace("'", "''") + "'")

    def strings(self, texts: Collection[str]) -> Sql:
        """Literals with commas between them. A long vocabulary is quoted in one go."""
        if not len(texts) or not self._needs_only_quotes("".join(texts)):
            return _joined(map(self.string, texts))
        return Sql("'" + "\0".join(texts).replace("'", "''").replace("\0", "', '") + "'")

    def _needs_only_quotes(self, text: str) -> bool:
        """A quick test that spares most text a search for what must be escaped."""
        encoded = text.encode(errors="surrogatepass")
        return self.spelled_out == "\0" and not encoded.translate(None, _HARMLESS_BYTES)

    def type_name(self, name: str) -> Sql:
        # The name comes from a stored model, which may have come from anywhere.
        is_plain = re.fullmatch(r"[A-Z_ ]+(\(\d+(, ?\d+)?\))?", name)
        if is_plain and (self.types is None or name.startswith("DECIMAL")):
            return Sql(name.lower())
        if self.types is None or name not in self.types:
            raise OptionError(
                f"This dialect has no labels of type {name}. Cast the target to text."
            )
        return Sql(self.types[name])

    def double(self, number: float) -> Sql:
        if not math.isfinite(number):
            raise ValueError(f"{number} has no literal in SQL")
        # Without an exponent the literal is a DECIMAL, which overflows in products.
        text = repr(float(number))
        return Sql((text if "e" in text else f"{text}e0") + self.double_suffix)


def _as_bytes(found: re.Match[str]) -> str:
    return "".join(f"\\x{byte:02x}" for byte in found[0].encode())


_STANDARD_TYPES = {
    **{name: name.lower() for name in ("BOOLEAN", "SMALLINT", "INTEGER", "BIGINT", "DATE")},
    **dict.fromkeys(("TINYINT", "UTINYINT"), "smallint"),
    **dict.fromkeys(("USMALLINT", "UINTEGER"), "bigint"),
    **dict.fromkeys(("UBIGINT", "HUGEINT"), "decimal(38, 0)"),
    "FLOAT": "real",
}
DIALECTS = {
    "duckdb": Quoting(spelled_out="\0"),
    "spark": Quoting(
        name_quote="`",
        # A setting decides what a backslash does, and ${variable} is substituted even in a string.
        spelled_out=rf"\0|{_CONTROL.pattern}|['\\]|\$(?=\{{)",
        types=_STANDARD_TYPES
        | {"VARCHAR": "string", "DOUBLE": "double", "TIMESTAMP": "timestamp_ntz"},
    ),
    # An E string means the same whatever standard_conforming_strings is; 1.5e0 alone is numeric.
    "postgres": Quoting(
        string_prefix="E",
        backslashes=True,
        double_suffix="::float8",
        longest_name=63,
        types=_STANDARD_TYPES
        | {"VARCHAR": "text", "DOUBLE": "float8", "TIMESTAMP": "timestamp", "UUID": "uuid"},
    ),
}


def quoting(dialect: str) -> Quoting:
    if dialect not in DIALECTS:
        raise OptionError(f'There is no dialect "{dialect}". {choices(dialect, DIALECTS)}')
    return DIALECTS[dialect]


identifier = DIALECTS["duckdb"].identifier


def render(template: str, dialect: str = "duckdb", /, **values: Any) -> Sql:
    """The SQL of one template, such as "count.sql"."""
    return Sql(_environment(dialect).get_template(template).render(values).strip())


@cache
def macros(template: str, dialect: str = "duckdb") -> Any:
    """The macros of one template, as attributes that return `Sql`."""
    return _environment(dialect).get_template(template).module


def engine(dialect: str = "duckdb") -> Any:
    """The macros of sql/dialects/, as one dialect spells them."""
    return _environment(dialect).globals["engine"]


def _only_sql(value: object) -> Sql:
    if not isinstance(value, Sql):
        raise TypeError(f"a template printed {value!r} without a filter")
    return value


def _word(stem: str, number: int | None = None) -> Sql:
    """A keyword, or a name that a template made up itself, such as `total` or `sum_3`."""
    if not re.fullmatch(r"[a-z_]+", stem):
        raise TypeError(f"{stem!r} is not a plain word")
    return Sql(stem if number is None else f"{stem}_{operator.index(number)}")


@cache
def _word_characters() -> str:
    """Letters, marks, numbers and the underscore, as ranges for a regular expression."""
    kinds = "".join(unicodedata.category(chr(code))[0] for code in range(0x32400))
    runs = re.finditer("[LMN]+", kinds)
    return "_" + "".join(f"{chr(run.start())}-{chr(run.end() - 1)}" for run in runs)


def _character_class(characters: Iterable[str]) -> str:
    """A regular expression for any one of some characters, none of which is special in a class."""
    codes = np.unique([ord(character) for character in characters])
    runs = np.split(codes, np.flatnonzero(np.diff(codes) > 1) + 1)
    ranges = (chr(run[0]) + (f"-{chr(run[-1])}" if len(run) > 1 else "") for run in runs)
    return f"[{''.join(ranges)}]"


@cache
def _visible_pattern(regex: str) -> str:
    """A regular expression for DuckDB, with escapes for all but what is visible ASCII."""
    return "".join(c if c.isascii() and c.isprintable() else f"\\x{{{ord(c):X}}}" for c in regex)


def _repeats(numbers: Any) -> tuple[np.ndarray, np.ndarray] | None:
    """The distinct numbers of a long list that repeats them, and each one's place from 1."""
    if len(numbers) < 200:
        return None
    places, distinct = pd.factorize(np.asarray(numbers), use_na_sentinel=False)
    return (distinct, places + 1) if len(distinct) < 0.7 * len(numbers) else None


def _json(items: Any) -> str:
    return orjson.dumps(items, np.ndarray.tolist, orjson.OPT_SERIALIZE_NUMPY).decode()


def _operand(sql: Sql) -> Sql:
    """In parentheses, unless it is plainly one name or one literal. Each pair slows parsing."""
    return sql if _ONE_TERM.fullmatch(sql) else Sql(f"({_only_sql(sql)})")


def _comment(text: str) -> Sql:
    """Text for the rest of a line after `--`.

    Spark substitutes ${variable} even there, and a last backslash would take in the next line.
    """
    line = "".join(c if c.isprintable() else " " for c in str(text)[:200])
    return Sql(line.replace("${", "$ {").rstrip("\\"))


def minus(left: Sql, right: Sql) -> Sql:
    return Sql(f"{_operand(left)} - {_operand(right)}")


def times(left: Sql, right: Sql) -> Sql:
    return Sql(f"{_operand(left)} * {_operand(right)}")


def first_of(*values: Sql) -> Sql:
    """The first that is not NULL."""
    return Sql(f"coalesce({_joined(values)})") if len(values) > 1 else values[0]


def _joined(parts: Iterable[Sql], separator: str = ", ") -> Sql:
    return Sql(separator.join(map(_only_sql, parts)))


def total(terms: Iterable[Sql], separator: str = " + ") -> Sql:
    """A sum in nested groups: a flat one of 1,000 terms passes the engines' depth limits."""
    parts = list(terms)
    while len(parts) > 12:
        groups = (parts[start : start + 8] for start in range(0, len(parts), 8))
        parts = [Sql(f"({_joined(group, separator)})") for group in groups]
    return _joined(parts, separator) or Sql("0")


class _CompiledTemplates(jinja2.FileSystemBytecodeCache):
    """Kept where and when Python keeps its own bytecode. Compiling takes a command 0.2 s."""

    def __init__(self, dialect: str) -> None:
        edition = Path(__file__).stat().st_mtime_ns  # compiling applies the filters to literals
        folder = Path(cache_from_source(__file__)).parent
        super().__init__(str(folder), f"template-{dialect}-{edition}-%s.pyc")

    def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        if not sys.dont_write_bytecode:
            with suppress(OSError):
                super().dump_bytecode(bucket)


class _Environment(jinja2.Environment):
    @staticmethod
    def concat(parts: Iterable[str], /) -> Sql:
        """What a macro or a block yields is SQL, since nothing else gets past `finalize`."""
        return Sql("".join(parts))


@cache
def _environment(dialect: str) -> jinja2.Environment:
    quote = quoting(dialect)
    environment = _Environment(
        loader=jinja2.FileSystemLoader(FOLDER),
        bytecode_cache=_CompiledTemplates(dialect),
        undefined=jinja2.StrictUndefined,
        finalize=_only_sql,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {
        "identifier": quote.identifier,
        "string": quote.string,
        "double": quote.double,
        "integer": lambda number: Sql(operator.index(number)),
        "json": _json,
        "ascii_json": json.dumps,
        "repeats": _repeats,
        "type_name": quote.type_name,
        "character_class": _character_class,
        "visible_pattern": _visible_pattern,
        "operand": _operand,
        "commas": _joined,
        "total": total,
        "comment": _comment,
    }
    environment.globals |= {
        "rule": missing,
        "characters": characters,
        "limits": limits,
        "word": _word,
        "zip": zip,
        "word_characters": _word_characters,
        "words": lambda *stems: list(map(_word, stems)),
        "numbered": lambda stem, count: [_word(stem, number + 1) for number in range(count)],
    }
    environment.globals["engine"] = spellings = SimpleNamespace()
    for name in ("duckdb", dialect):  # DuckDB's spellings are the defaults
        vars(spellings).update(vars(environment.get_template(f"engine/dialects/{name}.sql").module))
    return environment
