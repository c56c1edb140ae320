"""scikit-learn's classifiers, on the folds of a `Trial`."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.validation import has_fit_parameter

from sqlnb.core import specs
from sqlnb.core.options import Options
from sqlnb.core.snapshot import Snapshot
from sqlnb.core.structure import Structure
from sqlnb.engine.database import scratch
from sqlnb.errors import notify
from sqlnb.evaluate.cross_validation import Trial
from sqlnb.evaluate.folds import Folds
from sqlnb.evaluate.groupings import Breakdown
from sqlnb.evaluate.scored import Scored, scored_already
from sqlnb.features.sample import preview
from sqlnb.sources import Header
from sqlnb.sources.frames import frame_source

MOST_ROWS_FOR_SVM = 10_000  # its time grows with the square of the rows


def peers_on(
    trial: Trial, options: Options, breakdown: Breakdown
) -> dict[str, Callable[[Snapshot], tuple[Snapshot, list[Scored]]]]:
    """Each peer, as a function that cross-validates it on the classes of a snapshot."""
    seed = options.seed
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
    structure = trial.survey(options).structure
    return {
        f"scikit-learn {name}": partial(_cross_validated, peer, trial, structure, breakdown)
        for name, peer in peers.items()
    }


def _cross_validated(
    peer: Any, trial: Trial, structure: Structure, breakdown: Breakdown, snapshot: Snapshot
) -> tuple[Snapshot, list[Scored]]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return snapshot, [
            _out_of_fold(peer, folds, structure, breakdown, snapshot) for folds in trial.repeats
        ]


def _out_of_fold(
    peer: Any, folds: Folds, structure: Structure, breakdown: Breakdown, snapshot: Snapshot
) -> Scored:
    """The test rows with the peer's scores, so that they are judged as any method's are."""
    assert breakdown.cluster is not None
    places = (specs.Column(folds.fold, "number"), specs.Column(breakdown.cluster, "text"))
    plain = Structure(structure.target, (*structure.columns, *places), ())
    read = preview(folds.source, plain, breakdown.weight, True)
    rows = read.frame()
    fold, cluster = (rows.pop(column.name).to_numpy() for column in places)
    rows = rows.fillna({c.name: "" for c in structure.columns if c.type in ("text", "list")})
    classes = pd.Index(snapshot.classes)
    probabilities = np.zeros((len(rows), len(classes)))
    for test in folds.tested:
        train = folds.trains(test, fold)
        encoder = _encoder(structure)
        is_weighted = breakdown.weight and has_fit_parameter(peer, "sample_weight")
        weights = {"sample_weight": read.weights[train]} if is_weighted else {}
        peer.fit(encoder.fit_transform(rows[train]), read.labels[train], **weights)
        cells = np.ix_(fold == test, classes.get_indexer(peer.classes_))
        probabilities[cells] = peer.predict_proba(encoder.transform(rows[fold == test]))
    name = folds.source.header.free_name("scores")
    scored = {
        structure.target.name: read.labels,
        breakdown.cluster: cluster,
        name: list(np.log(probabilities.clip(min=1e-300))),
    } | ({breakdown.weight: read.weights} if breakdown.weight else {})
    tested = frame_source(scratch(), pd.DataFrame(scored)[fold > 0], Header(()))
    return scored_already(snapshot, tested, name)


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
