"""The step of `fit` that tunes: from a surveyed structure to one with fitted features."""

from dataclasses import replace

import numpy as np

from sqlnb.core.options import Options, kinds_in, names_in
from sqlnb.core.specs import Bag, Bernoulli, Binned, Categorical, Column, Feature, Numeric
from sqlnb.core.structure import Choice, Structure
from sqlnb.count.scan import class_sizes, count
from sqlnb.errors import notify
from sqlnb.features.kinds import SHORT_TEXT
from sqlnb.features.sample import Sample, stratified_sample
from sqlnb.features.sizes import refuse_huge_features
from sqlnb.methods.protocol import Chosen
from sqlnb.methods.tuned.groups import find_group, group_codes, naming
from sqlnb.methods.tuned.outcome import named_features, tuned_structure
from sqlnb.methods.tuned.text import bags_of
from sqlnb.methods.tuned.tuner import Tuner
from sqlnb.sources import Source

MOST_ROWS = 500_000  # in the sample
MOST_CELLS = 5_000_000
MOST_ROWS_WITH_BAGS = 50_000  # whose tokens are held as well
MOST_ROWS_WITH_SHORT_TEXT = 200_000
MOST_UNUSED_SUSPECTS = 6  # columns that are read only to see whether they identify groups


def tune_structure(source: Source, surveyed: Structure, options: Options) -> Chosen:
    weight = options.sample_weight
    asked = (*names_in(options.features), *kinds_in(vars(options)))
    wanted = {field.name for name in asked if (field := source.header.get(name))} | set(asked)
    structure = surveyed.with_features(map(_candidate, surveyed.features))
    sizes = class_sizes(source, structure, weight)
    if len(sizes) < 2:
        return Chosen(tuned_structure(structure, None, {}, list(sizes)))
    unused = _unused_columns(source, surveyed, options, sum(sizes.values()))
    read = replace(structure, columns=structure.columns + unused)
    sample = stratified_sample(source, read, sizes, weight, options.seed, _sample_size(read))

    structure, group = _with_group(source, structure, sample, wanted, options)
    groups = None if group is None else group_codes(sample.frame[group].to_numpy())
    bags = bags_of(sample, structure, options, source.header)
    tuner = Tuner(sample, structure.features, wanted, groups, options.seed, bags)
    tuner.search()
    features = named_features(tuner, structure)
    readings = {name: values.to_numpy() for name, values in sample.frame.items()}
    chosen = structure.with_features(features.values())
    refuse_huge_features(source, chosen, readings, float(sample.expansion.mean()))
    counted = None
    # The source's counts cannot leave out a whole group, of which the sample has only some rows.
    if len(sample.labels) < sum(sizes.values()) and group is None:
        found = tuned_structure(structure, tuner, features, list(sizes))
        counted = count(source, found, weight)
        tally = counted.tally()
        tables = tally.tables(found.features, list(sizes))
        by_view = {view: tables[feature.name] for view, feature in features.items()}
        tuner.recount(by_view, tally.class_weights(list(sizes)))
    tuner.finish()
    found = tuned_structure(structure, tuner, features, list(sizes), group)
    return Chosen(found, counted and counted.only(found.features))


def _candidate(feature: Feature) -> Feature:
    """Tuning assumes no distribution: any number is cut into ranges."""
    if isinstance(feature, Numeric | Bernoulli):
        return Binned(feature.name, feature.column)
    return feature


def _sample_size(structure: Structure) -> int:
    short = {choice.name for choice in structure.choices if choice.reason == SHORT_TEXT}
    bags = {feature.name for feature in structure.features if isinstance(feature, Bag)}
    most = MOST_ROWS_WITH_BAGS if bags - short else MOST_ROWS_WITH_SHORT_TEXT if bags else MOST_ROWS
    return int(np.clip(MOST_CELLS // max(len(structure.columns), 1), 1000, most))


def _unused_columns(
    source: Source, surveyed: Structure, options: Options, rows: int
) -> tuple[Column, ...]:
    """The columns that are no features, and yet may say which rows belong together."""
    header = source.header
    if options.group_by is not None:
        names = [header.find(options.group_by, "named in group_by").name]
    else:
        roles = [header.get(name) for name in (surveyed.target.name, options.sample_weight or "")]
        fields = [f for f in header.fields if f.family in ("integer", "fraction", "text")]
        # Text that was left out may be long, so in a large source only its name can make a case.
        fields = [
            f for f in fields if f.family != "text" or naming(f.name) or rows <= MOST_ROWS_WITH_BAGS
        ]
        names = sorted(field.name for field in fields if field not in roles)
        names.sort(key=naming, reverse=True)
    names = [name for name in names if name not in surveyed.column][:MOST_UNUSED_SUSPECTS]
    return tuple(Column(name, "text", ("",)) for name in names)


def _with_group(
    source: Source, structure: Structure, sample: Sample, wanted: set[str], options: Options
) -> tuple[Structure, str | None]:
    """The structure without the column whose rows are held out together, and that column."""
    if options.group_by is not None:
        named = source.header.find(options.group_by, "named in group_by").name
        return _without(structure, named, "named in group_by"), named

    plain = [f.column for f in structure.features if isinstance(f, Binned | Categorical)]
    unused = sample.columns.keys() - structure.column.keys()
    suspects = [name for name in plain if structure.column[name].type in ("text", "number")]
    # A column that the user asked for is no identifier, though it may stand in for one.
    suspects = [name for name in suspects if name not in wanted or not naming(name)]
    if (group := find_group(sample, sorted({*suspects, *unused}), plain)) is None:
        return structure, None
    is_number = any(isinstance(f, Binned) and f.column == group for f in structure.features)
    fate = ""
    if group not in wanted and (naming(group) or not is_number):
        structure = _without(
            structure, group, "an identifier, within which the label hardly varies"
        )
        fate = " It is not used as a feature."
    notify(
        f'Rows with the same "{group}" nearly always have the same "{structure.target.name}", so '
        f"they were taken to be one case seen several times, and were held out together.{fate} "
        f'To cross-validate on new cases, pass group_by="{group}".'
    )
    return structure, group


def _without(structure: Structure, column: str, reason: str) -> Structure:
    features = (feature for feature in structure.features if column not in feature.columns)
    choices = [choice for choice in structure.choices if choice.name != column]
    return structure.with_features(features, choices=(*choices, Choice(column, None, reason)))
