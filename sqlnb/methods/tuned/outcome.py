"""What the tuner found, as a structure: named features, their weights, and a reason for each."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from sqlnb.core.specs import Bag, Binned, Categorical, Cross, Feature, Interaction, Text
from sqlnb.core.structure import Choice, Fitted, Structure
from sqlnb.methods.tuned.rows import Term
from sqlnb.methods.tuned.tuner import Tuner

LEAST_ROWS_A_VALUE = 20  # in a feature whose values are taken to be all known


def named_features(tuner: Tuner, surveyed: Structure) -> dict[Feature, Feature]:
    """Each term's feature under a name of its own. A column's first feature takes its name."""
    named: dict[Feature, Feature] = {}
    taken: set[str] = set()
    order = {feature.name: place for place, feature in enumerate(surveyed.features)}
    features = dict.fromkeys(term.view.feature for term in tuner.regression.terms)
    for feature in sorted(features, key=lambda feature: order.get(feature.name, len(order))):
        stem = name = feature.name
        if name.casefold() in taken and not isinstance(feature, Interaction | Cross):
            stem = name = f"{name} ({_reason(feature)})"
        copy = 1
        while name.casefold() in taken:
            copy += 1
            name = f"{stem} ({copy})"
        taken.add(name.casefold())
        named[feature] = replace(feature, name=name)
    return named


def tuned_structure(
    surveyed: Structure,
    tuner: Tuner | None,
    named: Mapping[Feature, Feature],
    classes: Sequence[str],
    group: str | None = None,
) -> Structure:
    """Without a `tuner`, it has no features."""
    fitted = Fitted({}, {}, {})
    derived = []
    if tuner is not None:
        fitted = replace(_fitted(tuner, named, classes), group=group)
        derived = tuner.derived
    features = [feature for feature in named.values() if feature.name in fitted.weights]
    structure = replace(surveyed, derived=tuple(derived), fitted=fitted).with_features(features)
    used = {feature.name for feature in features} | structure.column.keys()
    left_out = [
        choice if choice.kind is None else replace(choice, kind=None, reason="adds nothing")
        for choice in surveyed.choices
        if choice.name not in used
    ]
    notes = [Choice(feature.name, feature.kind, _reason(feature)) for feature in features]
    return replace(structure, choices=(*notes, *left_out))


def _fitted(tuner: Tuner, named: Mapping[Feature, Feature], classes: Sequence[str]) -> Fitted:
    regression, rows = tuner.regression, tuner.rows
    mixtures = defaultdict(list)
    carried: dict[str, float] = defaultdict(float)
    for term, weight in zip(regression.terms, regression.weights.tolist()):
        name = named[term.view.feature].name
        if weight:
            pseudo_weight, *shape = term.smoothing
            mixtures[name].append([weight, pseudo_weight * rows.unit, *shape])
            if _has_every_value(term, len(rows.labels)):
                carried[name] += float(np.square(weight * term.evidence).mean()) + 1e-12
    offsets = regression.offsets - regression.offsets.mean()
    return Fitted(
        weights={name: sum(weight for weight, *_ in mixture) for name, mixture in mixtures.items()},
        smoothing={},
        offsets=dict(zip(classes, offsets.tolist())),
        mixtures=dict(mixtures),
        carriers={name: amount / sum(carried.values()) for name, amount in carried.items()},
    )


def _has_every_value(term: Term, rows: int) -> bool:
    """Whether a new row will hold a value that the term's feature knows."""
    feature = term.view.feature
    if isinstance(feature, Categorical):
        return not term.view.may_be_new and term.view.categories * LEAST_ROWS_A_VALUE <= rows
    return isinstance(feature, Binned)


def _reason(feature: Feature) -> str:
    if isinstance(feature, Interaction | Cross):
        return f"{len(feature.parts)} columns that say more together"
    if isinstance(feature, Binned):
        return f"{len(feature.cuts) + 1} ranges" if feature.cuts else "missing or not"
    if isinstance(feature, Text):
        return feature.tokens
    return "each token" if isinstance(feature, Bag) else "each value"
