"""Tables and comparisons that several test files use."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "fixtures"
PENGUINS = str(FIXTURES / "penguins.csv")

HOSTILE = [
    "it's",
    'say "hi"',
    "a b",
    "a.b",
    "{{ x }}",
    "{% endraw %}",
    "'); drop table t; --",
    "back\\slash\\",
    "50% `off` ${x} $1 ?",
    "<script>alert(1)</script>",
    "[bold]x[/bold]",
    "=1+1",
    "line\nbreak",
    "Ünï 日本",
]
WORDS = [
    "alpha",
    "beta",
    "gamma",
    "delta",
    "Épée",
    "naïve",
    "ΟΔΟΣ",
    "İstanbul",
    "東京",
    "x_1",
    "42",
    "don't",
]

# One feature of every kind, for the table that `mixed` makes.
EVERY_KIND = {
    "colour": "categorical",
    "level": "categorical",
    "flag": "categorical",
    "height": "gaussian",
    "spend": {"kind": "binned", "cuts": [0.5, 2, 5]},
    "seen": "bernoulli",
    "visits": "poisson",
    "income": "lognormal",
    "wait": "gamma",
    "note": {"kind": "text", "ngrams": 2},
    "tags": "multinomial",
    "basket": {"kind": "multinomial", "columns": ["apples", "pears"]},
}


def mixed(seed=0, rows=120, classes=3, missing=0.1):
    """Columns of every kind that each say something about `y`, with a weight column `w`."""
    random = np.random.default_rng(seed)
    y = random.permutation(np.arange(rows) % classes)

    def words(label):
        return list(
            np.array(WORDS)[(random.integers(0, 7, random.integers(0, 6)) + 2 * label) % len(WORDS)]
        )

    frame = pd.DataFrame({
        "colour": np.array(["red", "green", "blue", "grey"])[(y + random.geometric(0.6, rows)) % 4],
        "level": (y + random.integers(0, 3, rows)).astype(float),
        "flag": pd.array(random.random(rows) < 0.3 + 0.4 * (y == 1), dtype="boolean"),
        "height": random.normal(170 + 4 * y, 5 + y),
        "spend": random.exponential(1 + y) * (random.random(rows) < 0.7),
        "seen": (random.random(rows) < 0.2 + 0.5 * (y == 0)).astype(float),
        "visits": random.poisson(1 + y).astype(float),
        "income": random.lognormal(y / 2, 1) - 0.1,
        "wait": random.gamma(2 + y, 1.5),
        "note": [random.choice([" ", ", ", "!! "]).join(words(label)) for label in y],
        "tags": [[str(word) for word in words(label)] for label in y],
        "apples": random.poisson(1 + y).astype(float),
        "pears": random.poisson(2, rows).astype(float),
    })  # fmt: skip
    frame = frame.mask(random.random(frame.shape) < missing)
    frame["tags"] = frame["tags"].astype(object).where(frame["tags"].notna(), None)
    return frame.assign(w=random.choice([0.5, 1, 2, 3.25], rows), y=[f"k{label}" for label in y])


def simple(seed=0, rows=200, classes=2, missing=0.05):
    """Categories and numbers only, as every method takes them."""
    return mixed(seed, rows, classes, missing)[
        ["colour", "level", "flag", "height", "spend", "wait", "y"]
    ]


def as_read(frame, model):
    """A frame in the form that the reference takes."""
    columns = {}
    for column in model.snapshot.structure.columns:
        values = frame[column.name]
        if column.type in ("number", "boolean"):
            columns[column.name] = values.astype(float).to_numpy()
        else:
            columns[column.name] = pd.Series(values.to_numpy(object, na_value=None), dtype=object)
    return pd.DataFrame(columns, index=range(len(frame)))


def shares(scored):
    """The p_ columns of a prediction, as rows x classes."""
    frame = scored if isinstance(scored, pd.DataFrame) else scored.df()
    return frame[[name for name in frame.columns if name.startswith("p_")]].to_numpy(float)


def assert_close(found, expected, tolerance=1e-9):
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance, equal_nan=False)


def assert_same_tally(found, expected):
    for part, keys in (("classes", 1), ("counts", 3), ("moments", 2)):
        one, other = (getattr(tally, part) for tally in (found, expected))
        one, other = (sorted(frame.to_numpy(object).tolist()) for frame in (one, other))
        assert [row[: keys + 1] for row in one] == [row[: keys + 1] for row in other], part
        numbers = [
            np.array([row[keys + 1 :] for row in rows], dtype=float) for rows in (one, other)
        ]
        np.testing.assert_allclose(*numbers, rtol=1e-9, atol=1e-9)


def dump(con):
    """Everything in a database, to show that something left it alone."""
    tables = con.execute(
        "select schema_name, table_name from duckdb_tables() order by all"
    ).fetchall()
    contents = {
        name: con.execute('from "{}"."{}" order by all'.format(*name)).fetchall() for name in tables
    }
    others = [
        "select view_name from duckdb_views() where not internal",
        "select schema_name from duckdb_schemas() where not internal order by all",
        "select name, value from duckdb_settings() order by all",
    ]
    return repr(contents), [con.execute(query).fetchall() for query in others]


def run_cli(*arguments, cwd, check=True, **more):
    """The command as a process of its own."""
    command = [sys.executable, "-m", "sqlnb", *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, **more)
    assert "Traceback" not in done.stderr, done.stderr
    assert not check or done.returncode == 0, done.stderr
    return done


@contextmanager
def disk_of(size):
    """A disk on which no file can grow past so many bytes."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def crossed(rows=2000):
    """The log odds rise with x, and by 3 where a and b agree."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.choice(["p", "q"], (rows, 2)), columns=["a", "b"])
    frame["x"] = random.uniform(-2, 2, rows)
    log_odds = frame["x"] + 3 * (frame["a"] == frame["b"]) - 1.5
    return frame.assign(y=np.where(random.logistic(size=rows) < log_odds, "yes", "no"))
