"""The five papers, through the public API: each published figure beside ours.

python -m benchmarks.papers          the published figures
python -m benchmarks.papers rules    what learned cuts and rules do, on these and other tables
"""

import os
import sys
import warnings
from collections.abc import Iterator
from functools import partial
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
OTHER_TABLES = ("credit_g", "hypothyroid", "titanic", "car", "spambase")  # in SQLNB_DATA/suite
LEARNED = {"plain": {}, "cuts": {"bins": "tree"}, "cuts and rules": {"bins": "tree", "rules": True}}

Row = tuple[str, str, str]  # what, published, ours

fit_naive = partial(sqlnb.fit, method="naive")
validate_naive = partial(sqlnb.cross_validate, method="naive")


def right(result) -> str:
    return f"{round(result.accuracy * result.rows)}/{result.rows}"


def kaneria_scores(alpha: float) -> dict:
    model = fit_naive(FIXTURES / "kaneria_ehr.csv", "cured", alpha=alpha)
    return model.predict_one(KANERIA_PATIENT, log_scores=True)


def kaneria() -> Iterator[Row]:
    records = pd.read_csv(FIXTURES / "kaneria_ehr.csv")
    scores = kaneria_scores(0)
    joint = " and ".join(f"{np.exp(scores[f'log_{label}']):.6f}" for label in ("YES", "NO"))
    yield "joint probability of YES and of NO", "0.028 and 0.007", joint
    yield "on the training set", "12/14", right(fit_naive(records, "cured").evaluate(records))
    supplied = fit_naive(records[:9], "cured").evaluate(records[9:])
    yield "on a supplied set (the last 5 rows)", "60%", right(supplied)
    yield "10-fold", "57.1%", right(validate_naive(records, "cured", folds=10))
    yield "66% split", "50%", right(validate_naive(records, "cured", test_size=0.34))


def kondrashova_scores(patient: str, one_vs_all: bool) -> dict:
    options = {"dictionary": "shared", "unseen": "smooth", "one_vs_all": one_vs_all}
    model = sqlnb.from_counts(FIXTURES / "kondrashova_counts.csv", **options)
    signs = {f"x{number}": value for number, value in enumerate(KONDRASHOVA_PATIENTS[patient], 1)}
    return model.predict_one(signs, log_scores=True)


def kondrashova() -> Iterator[Row]:
    yield "on its training rows", "68.17%", "the rows are not published"
    yield "on its 10 test rows", "30%", "the rows are not published"
    for patient in KONDRASHOVA_PATIENTS:
        plain, against = (kondrashova_scores(patient, flag) for flag in (False, True))
        best = against["prediction"]
        score, share = plain[f"log_{best}"], np.exp(against[f"log_{best}"])
        ours = f"{best}: q {score:.6f}, against the rest {share:.6f}"
        yield f"example patient {patient}", "", ours


def ruzibayev() -> Iterator[Row]:
    for name, where in (("complete rows", COMPLETE), ("all rows", None)):
        result = validate_naive(WISCONSIN, "class", folds="loo", where=where)
        yield f"leave-one-out, {name}", "", right(result)
    gaussian = dict.fromkeys(pd.read_csv(WISCONSIN).columns[1:-1], "gaussian")
    for name, published, options in (
        ("", "97.07%", {}),
        (", weighted", "98.54%", {"feature_weights": "mutual_information"}),
        (", Gaussian", "", {"features": gaussian}),
    ):
        result = validate_naive(WISCONSIN, "class", repeats=10, where=COMPLETE, **options)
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
        path = FIXTURES / f"{dataset}.csv"
        kinds, rules = changpetch_options(dataset)
        binned = validate_naive(path, "class", folds="loo", kinds=kinds)
        yield f"{dataset}: the paper's cuts, leave-one-out", "", right(binned)
        ruled = validate_naive(path, "class", folds="loo", kinds=kinds, rules=rules)
        claimed = f"{published}/{ruled.rows}"
        yield f"{dataset}: its cuts and rules, leave-one-out", claimed, right(ruled)
        theirs, ours = (
            rules_of(fit_naive(path, "class", kinds=kinds, rules=given)) for given in (rules, True)
        )
        kept = f"{len(ours)}, of which {len(ours & theirs)} are the paper's"
        yield f"{dataset}: rules kept, given its cuts", str(len(rules)), kept
        honest = validate_naive(path, "class", repeats=10, **LEARNED["cuts and rules"])
        yield f"{dataset}: both learned inside 10 x 10 folds", "", f"{honest.accuracy:.1%}"
        others = sqlnb.compare(path, "class", methods=["tuned", "tree"])[:-1]
        listed = (f"{row.method} {row.accuracy:.1%}" for row in others.itertuples())
        yield f"{dataset}: others, 10-fold", "", ", ".join(listed)


def rules_of(model: sqlnb.Model) -> set[frozenset]:
    features = model.snapshot.structure.features
    return {frozenset(feature.conditions) for feature in features if feature.kind == "rule"}


def distinct_symptom_rows(folder: Path, kind: str):
    rows = pd.read_csv(folder / "Training.csv").iloc[:, :-1].drop_duplicates()
    features = dict.fromkeys(rows.columns[:-1], kind)
    return validate_naive(rows, "prognosis", folds="loo", features=features)


def symptoms() -> Iterator[Row]:
    if "SQLNB_DATA" not in os.environ:
        yield "skipped: SQLNB_DATA is not set", "", ""
        return
    folder = Path(os.environ["SQLNB_DATA"], "disease_symptoms")
    gaussian = dict.fromkeys(fit_naive(folder / "Training.csv", "prognosis").kinds, "gaussian")
    for name, published, options in (
        ("Naive Bayes", "", {"method": "naive"}),
        ("Gaussian Naive Bayes", "100%", {"method": "naive", "features": gaussian}),
        *(
            (f"tree, {criterion}", "97.4%", {"method": "tree", "criterion": criterion})
            for criterion in ("gini", "entropy", "error")
        ),
        ("forest", "99.9%", {"method": "forest"}),
    ):
        model = sqlnb.fit(folder / "Training.csv", "prognosis", **options)
        yield f"{name}, on Testing.csv", published, right(model.evaluate(folder / "Testing.csv"))
    for kind in ("bernoulli", "multinomial"):
        yield (
            f"{kind}, leave-one-out on the distinct rows",
            "",
            right(distinct_symptom_rows(folder, kind)),
        )


def print_papers() -> None:
    print("| paper | figure | published | sqlnb |\n|---|---|---|---|")
    for paper in (kaneria, kondrashova, ruzibayev, changpetch, symptoms):
        for row in paper():
            print(f"| {paper.__name__.title()} | {' | '.join(row)} |", flush=True)


def print_rules() -> None:
    """Accuracy and log loss by 10-fold, repeated 10 times on the paper's small tables."""
    tables = {FIXTURES / f"{name}.csv": 10 for name in CHANGPETCH_PUBLISHED} | {WISCONSIN: 1}
    if folder := os.environ.get("SQLNB_DATA"):
        tables |= {Path(folder, "suite", f"{name}.parquet"): 1 for name in OTHER_TABLES}
    print(f"| table | {' | '.join(LEARNED)} |\n|---|{'--:|' * len(LEARNED)}")
    for path, repeats in tables.items():
        results = (validate_naive(path, "class", repeats=repeats, **o) for o in LEARNED.values())
        cells = (f"{100 * result.accuracy:.1f} / {result.log_loss:.2f}" for result in results)
        print(f"| {path.stem} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:] not in ([], ["rules"]):
        sys.exit(__doc__)
    warnings.simplefilter("ignore", sqlnb.Notice)
    (print_rules if sys.argv[1:] else print_papers)()
