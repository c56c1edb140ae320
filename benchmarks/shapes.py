"""The tables that are timed. Each is generated once, from fixed seeds, into benchmarks/data/."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

FOLDER = Path(__file__).parent / "data"
ROW_GROUP = 122_880  # as DuckDB writes them
SIZES = (3, 5, 10, 20, 50)  # the distinct values of the text columns, in turn


@dataclass(frozen=True)
class Shape:
    name: str
    rows: int
    texts: int = 10
    numbers: int = 10
    classes: int = 2
    many_values: int = 0  # the distinct values of one more text column
    prose: bool = False
    file: str | None = None  # a real table, in the folder SQLNB_DATA

    def path(self, rows: int | None = None) -> str:
        """The table as Parquet, with the label in `y`."""
        rows = rows or self.rows
        parts = (
            rows,
            self.texts,
            self.numbers,
            self.classes,
            self.many_values,
            self.prose,
            Path(self.file or "").stem,
        )
        path = FOLDER / ("-".join(map(str, parts)) + ".parquet")
        if not path.exists():
            FOLDER.mkdir(exist_ok=True)
            random, draft = np.random.default_rng(rows), path.with_suffix(".draft")
            groups = (
                self._group(random, min(ROW_GROUP, rows - start))
                for start in range(0, rows, ROW_GROUP)
            )
            first = next(groups)
            coded = [
                field.name
                for field in first.schema
                if field.type == pa.string() and field.name != "message"
            ]
            with pq.ParquetWriter(draft, first.schema, use_dictionary=coded) as writer:
                writer.write_table(first)
                for group in groups:
                    writer.write_table(group)
            draft.rename(path)
        return str(path)

    def _group(self, random: np.random.Generator, rows: int) -> pa.Table:
        if self.file:
            return _real(Path(os.environ["SQLNB_DATA"], self.file))[:rows]
        y = random.integers(0, self.classes, rows)
        columns = {}
        sizes = [SIZES[n % len(SIZES)] for n in range(self.texts)] + [self.many_values] * bool(
            self.many_values
        )
        for number, size in enumerate(sizes):
            leans = (random.integers(0, size // 2 + 1, rows) + y * (number + 1)) % size
            codes = np.where(random.random(rows) < 0.3, leans, random.integers(0, size, rows))
            columns[f"c{number}"] = _named("value_", codes)
        shared = random.normal(size=rows)  # so that the numbers are related, as real ones are
        for number in range(self.numbers):
            lean = np.sin((y + 1) * (number + 1))
            columns[f"x{number}"] = random.normal(0.3 * lean, 1 + 0.1 * lean) + 0.7 * shared
        if self.prose:
            columns["message"] = _messages(random, y)
        return pa.table(columns | {"y": _named("class_", y)})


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


TEXT = Shape("5M x 20 text", 5_000_000, 20, 0)
MIXED = Shape("5M x 20 mixed", 5_000_000)
NUMBERS = Shape("5M x 20 numbers", 5_000_000, 0, 20)
MILLION = Shape("1M x 20 mixed", 1_000_000)
LARGE = Shape("20M x 20 mixed", 20_000_000)
CLASSES = Shape("1M, 100 classes", 1_000_000, classes=100)
VALUES = Shape("5M, 500,000 values", 5_000_000, many_values=500_000)
MESSAGES = Shape("1M messages", 1_000_000, 0, 0, prose=True)
WIDE = Shape("100k x 1,000", 100_000, 500, 500)
SMALL = Shape("1,000 x 20", 1_000)
REAL = [
    Shape("adult", 32_561, file="adult_train.csv"),
    Shape("letter", 20_000, file="suite/letter.parquet"),
]
