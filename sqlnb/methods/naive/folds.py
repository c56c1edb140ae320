"""The models of many folds from one estimate, in which each fold has its own copy of a feature."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from sqlnb.core.options import Settings
from sqlnb.core.scorecard import Density, Scorecard, Table
from sqlnb.core.snapshot import Snapshot
from sqlnb.core.tally import CLASSES, COUNTS, MOMENTS, Tally
from sqlnb.count.scan import Counted
from sqlnb.methods.naive.estimate import estimate
from sqlnb.methods.naive.information import feature_weights


def features_are_independent(settings: Settings) -> bool:
    """Whether what a feature adds depends on its own counts alone."""
    has_fixed_weights = isinstance(settings.feature_weights, Mapping | None)
    return has_fixed_weights and settings.dictionary == "per_feature"


def estimate_together(whole: Snapshot, counted: Counted) -> list[Scorecard]:
    """A card for each fold of `counted`, in order."""
    classes_of = dict(iter(counted.classes.groupby("fold")))
    weights = feature_weights(whole, {})
    originals = {
        f"{fold}:{feature.name}": (fold, feature)
        for fold in classes_of
        for feature in whole.structure.features
    }

    def renamed(frame: pd.DataFrame) -> pd.DataFrame:
        return frame.assign(feature=frame["fold"].astype(str) + ":" + frame["feature"].astype(str))

    copies = tuple(replace(feature, name=name) for name, (_, feature) in originals.items())
    copied_weights = {name: weights[feature.name] for name, (_, feature) in originals.items()}
    tally = Tally(
        whole.tally.classes, renamed(counted.counts)[COUNTS], renamed(counted.moments)[MOMENTS]
    )
    together = estimate(
        replace(
            whole,
            structure=replace(whole.structure, features=copies),
            settings=replace(whole.settings, feature_weights=copied_weights),
            tally=tally,
        )
    )
    terms: dict[int, list[Table | Density]] = defaultdict(list)
    for term in together.terms:
        fold, feature = originals[term.feature.name]
        terms[fold].append(replace(term, feature=feature))  # type: ignore[arg-type]
    cards = []
    for fold, classes in classes_of.items():
        priors = Scorecard.of_priors(replace(whole, tally=replace(tally, classes=classes[CLASSES])))
        cards.append(replace(priors, snapshot=whole, link=together.link, terms=tuple(terms[fold])))
    return cards
