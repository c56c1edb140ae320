"""The five papers, through the public API: each published figure beside ours.

python -m benchmarks.papers
"""

import os
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import sqlnb

FIXTURES = Path(__file__).parent.parent / "fixtures"
WISCONSIN = FIXTURES / "breast_cancer_wisconsin.csv"
COMPLETE = "bare_nuclei is not null"
KANERIA_PATIENT = {"age": "<=20", "gender": "F", "som": "AYU", "disease": "RA"}
KONDRASHOVA_PATIENTS = {
    "A": (29, 1, 1, 1, 1, 0, 1, 1, -1, -1, 0),
    "B": (26, 1, -1, -1, 1, 1, 1, 1, -1, -1, 0),
}
CHANGPETCH_PUBLISHED = {"new_thyroid": 214, "pima_diabetes": 624, "appendicitis": 101}

Row = tuple[str, str, str]  # what, published, ours


def right(result) -> str:
    return f"{round(result.accuracy * result.rows)}/{result.rows}"


def kaneria_scores(alpha: float) -> dict:
    model = sqlnb.fit(FIXTURES / "kaneria_ehr.csv", "cured", alpha=alpha)
    return model.predict_one(KANERIA_PATIENT, log_scores=True)


def kaneria() -> Iterator[Row]:
    records, scores = FIXTURES / "kaneria_ehr.csv", kaneria_scores(0)
    joint = " and ".join(f"{np.exp(scores[f'log_{label}']):.6f}" for label in ("YES", "NO"))
    yield "joint probability of YES and of NO", "0.028 and 0.007", joint
    yield (
        "on the training set",
        "12/14",
        right(sqlnb.fit(records, "cured", method="naive").evaluate(records)),
    )
    early = sqlnb.fit(pd.read_csv(records)[:9], "cured", method="naive")
    yield (
        "on a supplied set (the last 5 rows)",
        "60%",
        right(early.evaluate(pd.read_csv(records)[9:])),
    )
    yield (
        "10-fold",
        "57.1%",
        right(sqlnb.cross_validate(records, "cured", folds=10, method="naive")),
    )
    yield (
        "66% split",
        "50%",
        right(sqlnb.cross_validate(records, "cured", test_size=0.34, method="naive")),
    )


def kondrashova_scores(patient: str, one_vs_all: bool) -> dict:
    options = {"dictionary": "shared", "unseen": "smooth", "one_vs_all": one_vs_all}
    model = sqlnb.from_counts(FIXTURES / "kondrashova_counts.csv", **options)
    signs = {f"x{number}": value for number, value in enumerate(KONDRASHOVA_PATIENTS[patient], 1)}
    return model.predict_one(signs, log_scores=True)


def kondrashova() -> Iterator[Row]:
    for patient in KONDRASHOVA_PATIENTS:
        plain, against = (kondrashova_scores(patient, flag) for flag in (False, True))
        best = against["prediction"]
        score, share = plain[f"log_{best}"], np.exp(against[f"log_{best}"])
        ours = f"{best}: q {score:.6f}, against the rest {share:.6f}"
        yield f"example patient {patient}", "counts only", ours


def ruzibayev() -> Iterator[Row]:
    yield (
        "leave-one-out, complete rows",
        "",
        right(
            sqlnb.cross_validate(WISCONSIN, "class", folds="loo", where=COMPLETE, method="naive")
        ),
    )
    yield (
        "leave-one-out, all rows",
        "",
        right(sqlnb.cross_validate(WISCONSIN, "class", folds="loo", method="naive")),
    )
    gaussian = dict.fromkeys(pd.read_csv(WISCONSIN).columns[1:-1], "gaussian")
    for name, published, options in (
        ("", "97.07%", {}),
        (", weighted", "98.54%", {"feature_weights": "mutual_information"}),
        (", Gaussian", "", {"features": gaussian}),
    ):
        result = sqlnb.cross_validate(
            WISCONSIN, "class", repeats=10, where=COMPLETE, method="naive", **options
        )
        rates = f"sensitivity {result.sensitivity:.1%}, specificity {result.specificity:.1%}"
        ours = f"{result.accuracy:.2%} ({rates})"
        yield f"10 x 10-fold{name}", published, ours


def changpetch_options(dataset: str) -> tuple[dict, list[dict]]:
    """The paper's own cuts as `kinds`, and its rules as `rules`."""
    cuts, rules = (pd.read_csv(FIXTURES / f"changpetch_{part}.csv") for part in ("cuts", "rules"))
    cuts = cuts[cuts["dataset"] == dataset]
    kinds = {
        name: {"kind": "binned", "cuts": list(bins["upper"].dropna())}
        for name, bins in cuts.groupby("feature")
    }
    conditions = rules.merge(cuts, on=["dataset", "feature", "bin"]).groupby("rule")
    return kinds, [
        {c.feature: (c.lower, c.upper) for c in rule.itertuples()} for _, rule in conditions
    ]


def changpetch() -> Iterator[Row]:
    for dataset, published in CHANGPETCH_PUBLISHED.items():
        path, (kinds, rules) = FIXTURES / f"{dataset}.csv", changpetch_options(dataset)
        binned, ruled = (
            sqlnb.cross_validate(path, "class", folds="loo", method="naive", kinds=kinds, rules=r)
            for r in (None, rules)
        )
        yield f"{dataset}: the paper's cuts, leave-one-out", "", right(binned)
        yield (
            f"{dataset}: its cuts and rules, leave-one-out",
            f"{published}/{ruled.rows}",
            right(ruled),
        )
        honest = sqlnb.cross_validate(path, "class", repeats=3, bins="tree", rules=True)
        yield (
            f"{dataset}: both learned inside 3 x 10 folds",
            f"{published / ruled.rows:.1%}",
            f"{honest.accuracy:.1%}",
        )
        others = sqlnb.compare(path, "class", methods=["tree"]).set_index("method")["accuracy"][:-1]
        yield (
            f"{dataset}: others, 10-fold",
            "",
            ", ".join(f"{name} {share:.1%}" for name, share in others.items()),
        )


def distinct_symptom_rows(folder: Path, kind: str):
    rows = pd.read_csv(folder / "Training.csv").iloc[:, :-1].drop_duplicates()
    features = dict.fromkeys(rows.columns[:-1], kind)
    return sqlnb.cross_validate(rows, "prognosis", folds="loo", features=features, method="naive")


def symptoms() -> Iterator[Row]:
    if "SQLNB_DATA" not in os.environ:
        yield "skipped: SQLNB_DATA is not set", "", ""
        return
    folder = Path(os.environ["SQLNB_DATA"], "disease_symptoms")
    gaussian = dict.fromkeys(
        sqlnb.fit(folder / "Training.csv", "prognosis", method="naive").kinds, "gaussian"
    )
    for name, published, options in (
        ("Naive Bayes", "", {}),
        ("Gaussian Naive Bayes", "100%", {"features": gaussian}),
        *(
            (f"tree, {criterion}", "97.4%", {"method": "tree", "criterion": criterion})
            for criterion in ("gini", "entropy", "error")
        ),
        ("forest", "99.9%", {"method": "forest"}),
    ):
        model = sqlnb.fit(folder / "Training.csv", "prognosis", **{"method": "naive"} | options)
        yield f"{name}, on Testing.csv", published, right(model.evaluate(folder / "Testing.csv"))
    for kind in ("bernoulli", "multinomial"):
        yield (
            f"{kind}, leave-one-out on the distinct rows",
            "",
            right(distinct_symptom_rows(folder, kind)),
        )


def main() -> None:
    warnings.simplefilter("ignore", sqlnb.Notice)
    print("| paper | figure | published | sqlnb |\n|---|---|---|---|")
    for paper in (kaneria, kondrashova, ruzibayev, changpetch, symptoms):
        for row in paper():
            print(f"| {paper.__name__.title()} | {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
