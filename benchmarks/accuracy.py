"""Log loss, accuracy and seconds on real tables, beside other libraries on the same splits.

    python -m benchmarks.accuracy large future
    python -m benchmarks.accuracy small --learners tuned,logistic --tables 'pima|pbc'

It needs the `benchmarks` extra. Nine tables of `suite`, `shuffled` and `trees` need SQLNB_DATA.
"""

import argparse
import gc
import re
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, StratifiedKFold

from benchmarks import real_tables, shapes
from benchmarks.learners import LEARNERS

Split = tuple[pd.DataFrame, pd.DataFrame]  # training rows, test rows
BOOSTERS = ("lightgbm", "catboost")


class Section(NamedTuple):
    title: str
    tables: real_tables.Tables
    splits: Callable[[pd.DataFrame], Iterable[Split]]
    learners: Sequence[str]


class Result(NamedTuple):
    """Over all the test rows of a table. The seconds are for one split."""

    loss: float
    accuracy: float
    fit: float
    predict: float

    def __str__(self) -> str:
        return f"{self.loss:.3f} ({self.accuracy:.1%}; {self.fit:.2f} s, {self.predict:.3f} s)"


def a_fifth(rows: pd.DataFrame) -> Iterator[Split]:
    is_test = np.random.default_rng(0).random(len(rows)) < 0.2
    yield rows[~is_test], rows[is_test]


def five_folds(rows: pd.DataFrame, seeds: Sequence[int] = (0,)) -> Iterator[Split]:
    for seed in seeds:
        for train, test in StratifiedKFold(5, shuffle=True, random_state=seed).split(
            rows, rows["class"]
        ):
            yield rows.iloc[train], rows.iloc[test]


def shuffled_folds(rows: pd.DataFrame) -> Iterator[Split]:
    labels = np.random.default_rng(0).permutation(rows["class"])
    return five_folds(rows.assign(**{"class": labels}))


def last_quarter(rows: pd.DataFrame) -> Iterator[Split]:
    is_test = rows.pop("is_test")
    yield rows[~is_test], rows[is_test]


def new_patients(rows: pd.DataFrame, keeps_id: bool = True) -> Iterator[Split]:
    """No learner is told that `id` names patients."""
    for train, test in GroupKFold(5).split(rows, groups=rows["id"]):
        shown = rows if keeps_id else rows.drop(columns="id")
        yield shown.iloc[train], shown.iloc[test]


def flights_in_time(*drop: str) -> pd.DataFrame:
    rows = real_tables.flights()
    return rows.assign(is_test=rows["month"] > 9).drop(columns=list(drop))


def five_million() -> pd.DataFrame:
    return pd.read_parquet(shapes.MIXED.path()).rename(columns={"y": "class"})


SECTIONS = {
    "large": Section(
        "A random fifth of each large table",
        real_tables.LARGE,
        a_fifth,
        ("none", "naive", "tuned", *BOOSTERS),
    ),
    "future": Section(
        "Flights of October to December, from the earlier ones",
        {
            "time_hour": partial(flights_in_time, "month", "day"),
            "time_hour, month, day": flights_in_time,
            "month, day": partial(flights_in_time, "time_hour"),
        },
        last_quarter,
        ("none", "tuned", *BOOSTERS),
    ),
    "patients": Section(
        "The visits of new patients",
        {"with id": real_tables.visits},
        new_patients,
        ("none", "tuned", *BOOSTERS),
    ),
    "anonymous": Section(
        "The same, without the patients' ids",
        {"without id": real_tables.visits},
        partial(new_patients, keeps_id=False),
        ("none", "tuned", *BOOSTERS),
    ),
    "small": Section(
        "Small tables: five folds, twice",
        real_tables.SMALL,
        partial(five_folds, seeds=(0, 1)),
        ("none", "naive", "tuned", "logistic", *BOOSTERS),
    ),
    "middling": Section(
        "Tables of a few thousand rows: five folds",
        real_tables.MIDDLING,
        five_folds,
        ("tuned", "ebm", *BOOSTERS),
    ),
    "suite": Section(
        "Much-used tables: five folds",
        real_tables.suite(),
        five_folds,
        ("naive", "tuned", "logistic", *BOOSTERS),
    ),
    "shuffled": Section(
        "Shuffled labels: five folds",
        real_tables.SMALL | real_tables.suite(),
        shuffled_folds,
        ("none", "tuned"),
    ),
    "5M": Section("A generated table", {"5M x 20": five_million}, a_fifth, ("tuned", "lightgbm")),
    "trees": Section(
        "Trees and forests: five folds",
        real_tables.suite(),
        five_folds,
        ("tree", "sklearn-tree", "forest", "sklearn-forest"),
    ),
}


def measure(learner: str, splits: Sequence[Split]) -> Result:
    chances, hits, seconds = [], [], []
    for train, test in splits:
        new = test.drop(columns="class")
        start = time.perf_counter()
        scorer = LEARNERS[learner](train)
        fitting = time.perf_counter() - start
        gc.collect()  # or one learner would pay for the garbage of them all
        start = time.perf_counter()
        found = scorer(new)
        seconds.append((fitting, time.perf_counter() - start))
        actual = found.columns.get_indexer(test["class"])
        chances.append(np.where(actual < 0, 0, found.to_numpy()[np.arange(len(test)), actual]))
        hits.append(found.to_numpy().argmax(axis=1) == actual)
    loss = -np.log(np.concatenate(chances).clip(min=1e-15)).mean()
    return Result(loss, np.concatenate(hits).mean(), *np.mean(seconds, axis=0))


def report(section: Section, learners: Sequence[str], pattern: str) -> None:
    def print_row(name: str, cells: Iterable[object]) -> None:
        print(f"| {name} | {' | '.join(map(str, cells))} |", flush=True)

    print(f"\n{section.title}. Log loss (accuracy; seconds to fit, to predict)\n")
    print_row("table", learners)
    print(f"|---|{'--:|' * len(learners)}")
    results = []
    for name, load in section.tables.items():
        if re.search(pattern, name):
            splits = list(section.splits(load()))
            results.append([measure(learner, splits) for learner in learners])
            print_row(name, results[-1])
    if len(results) > 1:
        table = np.array(results)
        means = np.hstack(
            [table[..., :2].mean(axis=0), np.exp(np.log(table[..., 2:]).mean(axis=0))]
        )
        print_row("**mean** (geometric, of seconds)", (Result(*mean) for mean in means))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("sections", nargs="+", choices=SECTIONS)
    parser.add_argument("--learners", help=f"some of {','.join(LEARNERS)}")
    parser.add_argument("--tables", default="", help="a regular expression")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in given.sections:
        section = SECTIONS[name]
        learners = given.learners.split(",") if given.learners else section.learners
        for learner in learners:  # so that no timing includes an import
            measure(
                learner,
                list(a_fifth(real_tables.from_file(real_tables.FIXTURES / "new_thyroid.csv"))),
            )
        report(section, learners, given.tables)


if __name__ == "__main__":
    main()
