"""The tables that are timed. Each is generated once, from fixed seeds, into benchmarks/data/."""

import hashlib
import os
from dataclasses import dataclass, replace
from itertools import chain, cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

FOLDER = Path(__file__).parent / "data"
ROW_GROUP = 122_880  # as DuckDB writes them


@dataclass(frozen=True)
class Shape:
    name: str
    rows: int
    vocabularies: tuple[int, ...] = (3, 5, 10, 20, 50) * 2  # of the text columns
    numbers: tuple[str, ...] = ("double",) * 10  # the type of each: double, integer or decimal
    classes: int = 2
    skew: float = 1.0  # above 1, a column's first values are the commoner
    stem: str = "value_"  # what every category begins with
    missing: float = 0.0  # the share of missing values, in every third column
    prose: bool = False
    file: str | None = None  # a real table, in the folder SQLNB_DATA

    def path(self, rows: int | None = None) -> str:
        """The table as Parquet, with the label in `y`."""
        rows = rows or self.rows
        digest = hashlib.sha256(repr(replace(self, name="")).encode()).hexdigest()[:12]
        path = FOLDER / f"{digest}-{rows}.parquet"
        if not path.exists():
            FOLDER.mkdir(exist_ok=True)
            random, draft = np.random.default_rng(rows), path.with_suffix(".draft")
            sizes = (min(ROW_GROUP, rows - start) for start in range(0, rows, ROW_GROUP))
            groups = (self._group(random, size) for size in sizes)
            first = next(groups)
            coded = [name for name in first.column_names if name[0] in "cy" or self.file]
            with pq.ParquetWriter(
                draft, first.schema, use_dictionary=coded, store_decimal_as_integer=True
            ) as writer:
                for group in chain([first], groups):
                    writer.write_table(group)
            draft.rename(path)
        return str(path)

    def _group(self, random: np.random.Generator, rows: int) -> pa.Table:
        if self.file:
            return _real(Path(os.environ["SQLNB_DATA"], self.file))[:rows]
        y = random.integers(0, self.classes, rows)
        columns = {}
        for number, size in enumerate(self.vocabularies):
            codes = (size * random.random(rows) ** self.skew).astype(int)
            leans = (codes // 2 + y * (number + 1)) % size
            columns[f"c{number}"] = _named(
                self.stem, np.where(random.random(rows) < 0.3, leans, codes)
            )
        shared = random.normal(size=rows)  # so that the numbers are related, as real ones are
        for number, kind in enumerate(self.numbers):
            lean = np.sin((y + 1) * (number + 1))
            x = random.normal(0.3 * lean, 1 + 0.1 * lean) + 0.7 * shared
            columns[f"x{number}"] = NUMBER_TYPES[kind](x)
        for name in list(columns)[::3] if self.missing else ():
            columns[name] = pc.if_else(random.random(rows) < self.missing, None, columns[name])
        if self.prose:
            columns["message"] = _messages(random, y)
        return pa.table(columns | {"y": _named("class_", y)})


NUMBER_TYPES = {
    "double": pa.array,
    "integer": lambda x: pa.array((500 + 100 * x).astype(np.int32)),
    "decimal": lambda x: pa.array((50 + 10 * x).round(2)).cast(pa.decimal128(9, 2)),
}


def drawn(seed: int, count: int = 6) -> list[Shape]:
    """Tables of 1M rows and more, of which nothing but the ranges was chosen by hand."""
    random = np.random.default_rng(seed)

    def log_uniform(low: float, high: float) -> int:
        return round(np.exp(random.uniform(np.log(low), np.log(high))))

    found = []
    for _ in range(count):
        columns = log_uniform(8, 100)
        rows = min(log_uniform(1, 6), max(100 // columns, 1))  # millions
        texts = round(columns * random.random())
        # One text column in ten is a large vocabulary, such as a postcode or a product.
        vocabularies = tuple(
            log_uniform(2, 100_000 if random.random() < 0.1 else 700) for _ in range(texts)
        )
        numbers = random.choice(list(NUMBER_TYPES), columns - texts, p=[0.6, 0.25, 0.15])
        classes = 2 if random.random() < 0.4 else log_uniform(3, 40)
        stem = "a rather long category name, number " if random.random() < 0.3 else "value_"
        missing = float(random.choice([0, 0.02, 0.2]))
        name = f"{rows}M, {texts} text of up to {max(vocabularies, default=0):,} values, "
        name += f"{len(numbers)} numbers, {classes} classes"
        kinds = tuple(map(str, numbers))
        found.append(
            Shape(
                name,
                rows * 1_000_000,
                vocabularies,
                kinds,
                classes,
                random.uniform(1, 4),
                stem,
                missing,
            )
        )
    return found


def plain(name: str, rows: int, texts: int = 10, numbers: int = 10, **more: Any) -> Shape:
    """Short vocabularies, and doubles."""
    return Shape(
        name, rows, tuple(islice(cycle((3, 5, 10, 20, 50)), texts)), ("double",) * numbers, **more
    )


def _named(stem: str, codes: np.ndarray) -> pa.Array:
    return pc.binary_join_element_wise(stem, pa.array(codes).cast(pa.string()), "")


def _messages(random: np.random.Generator, y: np.ndarray) -> pa.Array:
    """About 16 words each, by Zipf's law over 100,000 words, with capitals and punctuation."""
    letters = np.random.default_rng(0).choice(list("etaoinshrdlucmfwypvbgké"), (100_000, 10))
    words = ["".join(row[: 2 + int(np.log(rank + 1) * 0.7)]) for rank, row in enumerate(letters)]
    forms = pa.array(
        [form for word in words for form in (word, word.title(), word + ",", word + "!")]
    )
    lengths = 5 + random.poisson(11, len(y))
    ranks = (100_000 ** random.random(lengths.sum())).astype(int) - 1
    ranks = (ranks + 7 * y.repeat(lengths) * (random.random(len(ranks)) < 0.2)) % len(words)
    tokens = forms.take(4 * ranks + random.choice(4, len(ranks), p=[0.8, 0.1, 0.06, 0.04]))
    return pc.binary_join(pa.ListArray.from_arrays(np.append(0, lengths.cumsum()), tokens), " ")


def _real(path: Path) -> pa.Table:
    table = pq.read_table(path) if path.suffix == ".parquet" else pyarrow.csv.read_csv(path)
    return table.rename_columns({"class": "y"})


MIXED = plain("5M x 20 mixed", 5_000_000)
MILLION = plain("1M x 20 mixed", 1_000_000)
MESSAGES = plain("1M messages", 1_000_000, 0, 0, prose=True)
WIDE = plain("100k x 1,000", 100_000, 500, 500)
SMALL = plain("1,000 x 20", 1_000)
REAL = [
    Shape("adult", 32_561, file="adult_train.csv"),
    Shape("letter", 20_000, file="suite/letter.parquet"),
]
