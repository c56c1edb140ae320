"""The step of `fit` that tunes: from a surveyed structure to one with fitted features."""

from dataclasses import replace

from sqlnb.core.options import Options
from sqlnb.core.specs import Bernoulli, Binned, Coded, Feature, Interaction, Numeric
from sqlnb.core.structure import Choice, Fitted, Structure
from sqlnb.count.scan import class_sizes
from sqlnb.features.sample import stratified_sample
from sqlnb.methods.tuned.learn import tune
from sqlnb.sources import Source


def tune_structure(source: Source, structure: Structure, options: Options) -> Structure:
    sizes = class_sizes(source, structure, options.sample_weight)
    surveyed = structure.with_features(map(_candidate, structure.features))
    sample = stratified_sample(source, surveyed, sizes, options.sample_weight, options.seed)
    tuning = tune(sample, surveyed.features, options.seed)
    names = [feature.name for feature in tuning.features]
    fitted = Fitted(
        weights=dict(zip(names, tuning.weights)),
        smoothing=dict(zip(names, map(list, tuning.smoothing))),
        offsets=dict(zip(sizes, tuning.offsets)),
    )
    used = {name for feature in tuning.features for name in (feature.name, *feature.columns)}
    left_out = [
        choice if choice.kind is None else replace(choice, kind=None, reason="adds nothing")
        for choice in structure.choices
        if choice.name not in used
    ]
    notes = [Choice(feature.name, feature.kind, _reason(feature)) for feature in tuning.features]
    return structure.with_features(tuning.features, choices=(*notes, *left_out), fitted=fitted)


def _candidate(feature: Feature) -> Feature:
    """Tuning assumes no distribution: any number is cut into ranges."""
    return (
        Binned(feature.name, feature.column)
        if isinstance(feature, Numeric | Bernoulli)
        else feature
    )


def _reason(feature: Feature) -> str:
    if isinstance(feature, Interaction):
        return f"{len(feature.parts)} columns that say more together"
    if isinstance(feature, Coded):
        return f"{len(feature.values)} {'ranges' if isinstance(feature, Binned) else 'groups'}"
    return "each value by itself"
