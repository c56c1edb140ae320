"""scikit-learn's classifiers, on the folds of a `Trial`."""

import time
import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, log_loss
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.validation import has_fit_parameter

from sqlnb.core import specs
from sqlnb.core.options import Options
from sqlnb.core.structure import Structure
from sqlnb.errors import notify
from sqlnb.evaluate.cross_validation import Trial
from sqlnb.features.sample import preview

MOST_ROWS_FOR_SVM = 10_000  # its time grows with the square of the rows


def run_peers(trial: Trial, options: Options) -> list[tuple[str, float, float, float]]:
    """Each peer's name, accuracy, log loss and seconds."""
    structure, seed = trial.survey(options).structure, options.seed
    limits = {"max_depth": options.max_depth, "min_samples_leaf": options.min_samples_leaf or 1}
    peers = {
        "tree": DecisionTreeClassifier(random_state=seed, **limits),
        "forest": RandomForestClassifier(random_state=seed, n_jobs=-1, **limits),
        "SVM": CalibratedClassifierCV(
            SVC(), cv=KFold(3, shuffle=True, random_state=seed), ensemble=False
        ),
        "kNN": KNeighborsClassifier(),
        "logistic regression": LogisticRegression(max_iter=1000),
    }
    if trial.repeats[0].rows > MOST_ROWS_FOR_SVM:
        del peers["SVM"]
        notify(f"The SVM is left out: it is too slow beyond {MOST_ROWS_FOR_SVM:,} rows.")
    results = []
    for name, peer in peers.items():
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                results.append(
                    (f"scikit-learn {name}", *_cross_validated(peer, trial, structure, options))
                )
        except ValueError as error:
            notify(f"scikit-learn's {name} cannot run on this table: {str(error).splitlines()[0]}")
    return results


def _cross_validated(
    peer: Any, trial: Trial, structure: Structure, options: Options
) -> tuple[float, float, float]:
    start, tested = time.perf_counter(), []
    for folds in trial.repeats:
        numbered = Structure(
            structure.target, (*structure.columns, specs.Column(folds.fold, "number")), ()
        )
        read = preview(folds.source, numbered, options.sample_weight, True)
        rows, classes = read.frame(), np.unique(read.labels)
        fold = rows.pop(folds.fold).to_numpy()
        rows = rows.fillna(
            {column.name: "" for column in structure.columns if column.type in ("text", "list")}
        )
        for test in folds.tested:
            train, encoder = folds.trains(test, fold), _encoder(structure)
            weighted = options.sample_weight and has_fit_parameter(peer, "sample_weight")
            extra = {"sample_weight": read.weights[train]} if weighted else {}
            peer.fit(encoder.fit_transform(rows[train]), read.labels[train], **extra)
            found = pd.DataFrame(
                peer.predict_proba(encoder.transform(rows[fold == test])), columns=peer.classes_
            )
            tested.append(
                (
                    found.reindex(columns=classes, fill_value=0.0),
                    read.labels[fold == test],
                    read.weights[fold == test],
                )
            )
    probabilities, labels, weights = map(np.concatenate, zip(*tested))
    accuracy = accuracy_score(labels, classes[probabilities.argmax(axis=1)], sample_weight=weights)
    loss = log_loss(labels, probabilities, sample_weight=weights, labels=classes)
    return accuracy, loss, time.perf_counter() - start


def _encoder(structure: Structure) -> Any:
    """Numbers scaled and filled with their median, categories one-hot, and prose as TF-IDF."""
    prose = [f.column for f in structure.features if isinstance(f, specs.Text | specs.Tags)]
    numbers = [column.name for column in structure.columns if column.type in ("number", "boolean")]
    categories = [name for name in structure.column if name not in (*prose, *numbers)]
    return make_column_transformer(
        (
            make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler()),
            numbers,
        ),
        (OneHotEncoder(handle_unknown="ignore"), categories),
        *((TfidfVectorizer(), name) for name in prose),
    )
