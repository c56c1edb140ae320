"""scikit-learn at its fastest: Arrow hands it dictionary codes, and nothing is checked twice.

Run as a script, it is the peer of the command line: `peer.py VERB TABLE MODEL OUTPUT`.
"""

import pickle
import sys

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import sklearn
from scipy.special import ndtri, softmax
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.naive_bayes import CategoricalNB, GaussianNB, MultinomialNB
from sklearn.utils.validation import has_fit_parameter

sklearn.set_config(assume_finite=True)


def read(source):
    if not isinstance(source, str):
        return pa.Table.from_pandas(source, preserve_index=False)
    text = [field.name for field in pq.read_schema(source) if field.type == pa.string()]
    return pq.read_table(source, read_dictionary=[name for name in text if name != "message"])


class Encoder:
    """Text as codes that stay the same from one table to the next."""

    def __init__(self):
        self.known = {}
        self.means = {}
        self.vectorizer = None

    def codes(self, table, name):
        column = table[name]
        if not pa.types.is_dictionary(column.type):
            column = column.dictionary_encode()
        column = column.combine_chunks()
        indices = column.indices
        if column.null_count:  # missing is one more category
            indices = indices.fill_null(len(column.dictionary))
        if name not in self.known:
            self.known[name] = column.dictionary
            return indices.to_numpy()
        places = pc.index_in(column.dictionary, self.known[name]).fill_null(0).to_numpy()
        return np.append(places, len(self.known[name]))[indices.to_numpy()]

    def numbers(self, table, name):
        """GaussianNB takes no missing values, so they become the mean."""
        column = table[name]
        if pa.types.is_decimal(column.type) or column.null_count:
            column = column.cast(pa.float64())
        if column.null_count:
            column = column.fill_null(self.means.setdefault(name, pc.mean(column)))
        return column.to_numpy()

    def parts(self, table):
        """A matrix for each of the estimators that the table needs."""
        names = [name for name in table.column_names if name not in ("y", "message")]
        is_number = {
            n: pa.types.is_floating(t) or pa.types.is_integer(t) or pa.types.is_decimal(t)
            for n, t in zip(table.column_names, table.schema.types)
        }
        parts = {
            GaussianNB: [self.numbers(table, name) for name in names if is_number[name]],
            CategoricalNB: [self.codes(table, name) for name in names if not is_number[name]],
        }
        parts = {kind: np.array(columns).T for kind, columns in parts.items() if columns}
        if "message" in table.column_names:
            messages = table["message"].to_pylist()
            is_new, self.vectorizer = self.vectorizer is None, self.vectorizer or CountVectorizer()
            parts[MultinomialNB] = (
                self.vectorizer.fit_transform if is_new else self.vectorizer.transform
            )(messages)
        return parts


class Mixed(ClassifierMixin, BaseEstimator):
    """One estimator for each kind of column, with their evidence added."""

    def __init__(self, parts=None):
        self.parts = parts

    def fit(self, rows, y):
        self.members_ = {kind: kind().fit(X, y) for kind, X in self._take(rows).items()}
        self.classes_, counts = np.unique(y, return_counts=True)
        self.log_prior_ = np.log(counts / len(y))
        return self

    def predict_proba(self, rows):
        scores = [
            self.members_[kind].predict_joint_log_proba(X) for kind, X in self._take(rows).items()
        ]
        return softmax(sum(scores[1:], scores[0]) - (len(scores) - 1) * self.log_prior_, axis=1)

    def predict(self, rows):
        return self.predict_proba(rows).argmax(axis=1)

    def _take(self, rows):
        return rows if self.parts is None else {kind: X[rows] for kind, X in self.parts().items()}


def fit(source, estimator=None):
    table, encoder = read(source), Encoder()
    parts, y = encoder.parts(table), encoder.codes(table, "y")
    if estimator is None:
        return encoder, Mixed().fit(parts, y)
    texts = parts[CategoricalNB].shape[1] if CategoricalNB in parts else 0
    takes_categories = has_fit_parameter(estimator, "categorical_feature")
    extra = {"categorical_feature": list(range(texts))} if takes_categories else {}
    return encoder, estimator.fit(_joined(parts), y, **extra)


def _joined(parts):
    return np.hstack([parts[kind] for kind in (CategoricalNB, GaussianNB) if kind in parts])


def predict(source, model, table=None):
    encoder, estimator = model
    parts = encoder.parts(read(source) if table is None else table)
    return estimator.predict_proba(parts if hasattr(estimator, "members_") else _joined(parts))


def update(source, model):
    (encoder, estimator), table = model, read(source)
    y = encoder.codes(table, "y")
    for kind, X in encoder.parts(table).items():
        estimator.members_[kind].partial_fit(X, y)


def explain(source, model):
    """scikit-learn has no such verb. This is NumPy on its parameters: the top three features."""
    (encoder, estimator), evidence = model, []
    parts = encoder.parts(read(source))
    second, best = np.argsort(estimator.predict_proba(parts), axis=1)[:, -2:].T
    gaussian, categorical = (estimator.members_[kind] for kind in (GaussianNB, CategoricalNB))
    for logs, x in zip(categorical.feature_log_prob_, parts[CategoricalNB].T):
        evidence.append(logs[best, x] - logs[second, x])
    for mean, variance, x in zip(gaussian.theta_.T, gaussian.var_.T, parts[GaussianNB].T):
        one, other = (
            np.log(variance)[k] + (x - mean[k]) ** 2 / variance[k] for k in (best, second)
        )
        evidence.append((other - one) / 2)
    evidence = np.column_stack(evidence)
    return np.take_along_axis(evidence, np.argsort(-np.abs(evidence), axis=1)[:, :3], axis=1)


def evaluate(source, model):
    table = read(source)
    return _metrics(model[0].codes(table, "y"), predict(source, model, table))


def drift(source, model):
    """This too is NumPy: each column's stability index against the fitted counts or curves."""
    (encoder, estimator), found = model, []
    parts = encoder.parts(read(source))
    gaussian, categorical = (estimator.members_[kind] for kind in (GaussianNB, CategoricalNB))
    for counts, x in zip(categorical.category_count_, parts[CategoricalNB].T):
        found.append((counts.sum(axis=0), np.bincount(x, minlength=counts.shape[1])))
    for mean, variance, x in zip(gaussian.theta_.T, gaussian.var_.T, parts[GaussianNB].T):
        cuts = mean.mean() + np.sqrt(variance.mean()) * ndtri(np.arange(1, 10) / 10)
        found.append((np.ones(10), np.bincount(np.searchsorted(cuts, x), minlength=10)))
    shares = [[(part + 0.5) / part.sum() for part in pair] for pair in found]
    return [(now - then) @ np.log(now / then) for then, now in shares]


def cv(source):
    table, encoder = read(source), Encoder()
    parts, y = encoder.parts(table), encoder.codes(table, "y")
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    return _metrics(
        y,
        cross_val_predict(
            Mixed(lambda: parts), np.arange(len(y)), y, cv=folds, method="predict_proba"
        ),
    )


def _metrics(y, probabilities):
    """The others follow from the confusion matrix."""
    positive = probabilities[:, 1]
    return [
        metrics.confusion_matrix(y, probabilities.argmax(axis=1)),
        *(score(y, positive) for score in (metrics.roc_auc_score, metrics.average_precision_score)),
        *(loss(y, positive) for loss in (metrics.log_loss, metrics.brier_score_loss)),
    ]


def main(verb, source, stored, output):
    with open(stored, "rb") as file:
        model = pickle.load(file)  # for `fit`, the estimator
    if verb == "predict":
        table = read(source)
        for number, column in enumerate(predict(source, model, table).T):
            table = table.append_column(f"p_{number}", pa.array(column))
        pq.write_table(table, output)
    elif verb == "explain":
        pq.write_table(pa.table({"evidence": explain(source, model).ravel()}), output)
    else:
        result = globals()[verb](source, *[model] * (model is not None))
        if verb in ("fit", "update"):
            with open(output, "wb") as file:
                pickle.dump(result or model, file)


if __name__ == "__main__":
    main(*sys.argv[1:])
