"""Supervised bins for Naive Bayes: by a tree over all the columns, or by MDL for each."""

from dataclasses import replace

import numpy as np

from sqlnb.core import specs
from sqlnb.core.options import Options
from sqlnb.core.structure import Choice, Structure
from sqlnb.count.scan import class_sizes, count
from sqlnb.features.cuts import Penalty, mdl_penalty, parameter_penalty, supervised_places
from sqlnb.features.sample import stratified_sample
from sqlnb.methods.trees.bins import number_bins
from sqlnb.methods.trees.grow import Growth, grow_trees
from sqlnb.sources import Source

TREE_DEPTH = 6  # unless max_depth is given
TREE_LEAF = 5  # unless min_samples_leaf is given


def learn_cuts(source: Source, structure: Structure, options: Options) -> Structure:
    """Give cuts to each binned feature that has none. One that gets none is left out."""
    uncut = [f for f in structure.features if isinstance(f, specs.Binned) and not f.cuts]
    if not uncut:
        return structure
    numbers = structure.with_features(uncut)
    if options.bins == "tree":
        # A tree asks about only one of several related columns, and cuts it for some of the rows.
        # Naive Bayes uses every column on all the rows, so each also gets the cuts of its own.
        how = "a tree"
        together = _tree_cuts(source, structure, options)
        alone = _own_cuts(source, numbers, options, parameter_penalty)
        found = {name: cuts | together.get(name, set()) for name, cuts in alone.items()}
    else:
        how = "MDL"
        found = _own_cuts(source, numbers, options, mdl_penalty)
    cut = {
        feature.name: replace(feature, cuts=tuple(sorted(found[feature.column])))
        for feature in uncut
    }
    notes = {choice.name: choice for choice in structure.choices}
    for feature in cut.values():
        kept = Choice(feature.name, feature.kind, f"{len(feature.values)} ranges, cut by {how}")
        notes[feature.name] = (
            kept if feature.cuts else Choice(feature.name, None, f"{how} found no cut")
        )
    useless = {name for name, feature in cut.items() if not feature.cuts}
    features = [cut.get(f.name, f) for f in structure.features if f.name not in useless]
    return replace(structure, features=tuple(features), choices=tuple(notes.values()))


def _tree_cuts(source: Source, structure: Structure, options: Options) -> dict[str, set[float]]:
    splittable = structure.with_features(
        f for f in structure.features if not isinstance(f, specs.Bag)
    )
    depth = options.max_depth or TREE_DEPTH
    leaf = options.min_samples_leaf or TREE_LEAF
    growth = Growth(options.criterion, depth, leaf, options.seed)
    [tree], _ = grow_trees(source, splittable, growth, options.sample_weight)
    cuts: dict[str, set[float]] = {}
    for split in tree.splits:
        if not isinstance(split.test, tuple) and split.test != specs.ANY_NUMBER:
            cuts.setdefault(split.column, set()).add(float(split.test))
    return cuts


def _own_cuts(
    source: Source, structure: Structure, options: Options, penalty: Penalty
) -> dict[str, set[float]]:
    """Each number's cuts from its own counts alone."""
    weight = options.sample_weight
    sizes = class_sizes(source, structure, weight)
    sample = stratified_sample(source, structure, sizes, weight, options.seed)
    candidates = [number_bins(feature, sample) for feature in structure.features]
    fine = [bins.feature for bins in candidates]
    tables = count(source, structure.with_features(fine), weight).tally().tables(fine, list(sizes))
    cuts = {}
    for bins, table in zip(candidates, tables.values()):
        codes = np.flatnonzero(table.weights[:-1].any(axis=1)) + 1
        places = supervised_places(table.weights[codes - 1], penalty=penalty)
        cuts[bins.feature.column] = set(bins.cuts(codes[places - 1], codes[places]).tolist())
    return cuts
