"""sqlnb and its peers behind one interface: from training rows to a function that scores rows.

That function gives a frame of probabilities, with a column for each class.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import sqlnb

Scorer = Callable[[pd.DataFrame], pd.DataFrame]
TREE = {"max_depth": 12, "min_samples_leaf": 2}
FOREST = {"min_samples_leaf": 5}


def no_model(rows: pd.DataFrame) -> Scorer:
    shares = rows["class"].value_counts(normalize=True).to_dict()
    return lambda new: pd.DataFrame(shares, index=range(len(new)))


def ours(rows: pd.DataFrame, **options: Any) -> Scorer:
    model = sqlnb.fit(rows, "class", **options)
    return lambda new: pd.DataFrame(
        model.predict(new).select("columns('^p_')").fetchnumpy()
    ).set_axis(model.snapshot.classes, axis=1)


def _encoder(rows: pd.DataFrame) -> Callable[[pd.DataFrame], pd.DataFrame]:
    """What a practitioner would give a peer: a date's parts, and text and ids as categories."""
    dates = [name for name in rows if rows[name].dtype.kind == "M"]
    categories = {
        name: pd.CategoricalDtype(rows[name].dropna().unique())
        for name in rows.columns.drop(["class", *dates])
        if rows[name].dtype.kind not in "biuf" or name.endswith("Id")
    }

    def encode(new: pd.DataFrame) -> pd.DataFrame:
        new = new.drop(columns="class", errors="ignore").astype(categories)
        for name in dates:
            time = new.pop(name).dt
            seconds = time.as_unit("s").astype("int64")
            parts = {"hour": time.hour, "weekday": time.day_of_week, "month": time.month}
            for part, values in (parts | {"seconds": seconds}).items():
                new[f"{name}_{part}"] = values
        return new

    return encode


def _scorer(fitted: Any, encode: Callable[[pd.DataFrame], pd.DataFrame]) -> Scorer:
    return lambda new: pd.DataFrame(fitted.predict_proba(encode(new)), columns=fitted.classes_)


def lightgbm(rows: pd.DataFrame) -> Scorer:
    """It stops early on a tenth of the rows. With many classes, its usual rate diverges."""
    from lightgbm import LGBMClassifier, early_stopping

    encode = _encoder(rows)
    X, y = encode(rows), rows["class"]
    is_late = rows.groupby("class").cumcount() > 0  # every class keeps a training row
    held = (np.random.default_rng(0).random(len(rows)) < 0.1) & is_late
    rate = 0.03 if y.nunique() > 10 else 0.1
    fitted = LGBMClassifier(n_estimators=2000, learning_rate=rate, verbose=-1)
    stop = early_stopping(50, verbose=False)
    fitted.fit(X[~held], y[~held], eval_set=[(X[held], y[held])], callbacks=[stop])
    return _scorer(fitted, encode)


def catboost(rows: pd.DataFrame) -> Scorer:
    from catboost import CatBoostClassifier

    with_categories = _encoder(rows)
    names = list(with_categories(rows[:1]).select_dtypes("category"))

    def encode(new: pd.DataFrame) -> pd.DataFrame:
        encoded = with_categories(new)
        return encoded.assign(**{name: encoded[name].cat.codes for name in names})

    fitted = CatBoostClassifier(cat_features=names, verbose=False, allow_writing_files=False)
    return _scorer(fitted.fit(encode(rows), rows["class"]), encode)


def ebm(rows: pd.DataFrame) -> Scorer:
    from interpret.glassbox import ExplainableBoostingClassifier

    encode = _encoder(rows)
    fitted = ExplainableBoostingClassifier(outer_bags=4).fit(encode(rows), rows["class"])
    return _scorer(fitted, encode)


def one_hot(
    estimator: Callable[[], Any], rows: pd.DataFrame, numbers: Any = "passthrough"
) -> Scorer:
    """A scikit-learn classifier."""
    categories = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = make_column_transformer(
        (categories, make_column_selector(dtype_include="category")), remainder=numbers
    )
    encode = _encoder(rows)
    return _scorer(make_pipeline(columns, estimator()).fit(encode(rows), rows["class"]), encode)


def logistic(rows: pd.DataFrame) -> Scorer:
    """With its penalty chosen by cross-validation."""
    estimator = partial(LogisticRegressionCV, cv=3, scoring="neg_log_loss", max_iter=1000)
    return one_hot(
        estimator, rows, make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    )


LEARNERS: dict[str, Callable[[pd.DataFrame], Scorer]] = {
    "none": no_model,
    "naive": partial(ours, method="naive"),
    "tuned": ours,
    "tree": partial(ours, method="tree", **TREE),
    "forest": partial(ours, method="forest", n_trees=50, **FOREST),
    "lightgbm": lightgbm,
    "catboost": catboost,
    "ebm": ebm,
    "logistic": logistic,
    "sklearn-tree": partial(one_hot, partial(DecisionTreeClassifier, random_state=0, **TREE)),
    "sklearn-forest": partial(
        one_hot, partial(RandomForestClassifier, 50, random_state=0, n_jobs=-1, **FOREST)
    ),
}
