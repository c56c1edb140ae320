"""Supervised bins for Naive Bayes: from one tree over all columns, or by MDL for each."""

from dataclasses import replace

import numpy as np

from sqlnb.core import specs
from sqlnb.core.options import Options
from sqlnb.core.structure import Choice, Structure
from sqlnb.count.scan import class_sizes, count
from sqlnb.features.cuts import mdl_penalty, supervised_places
from sqlnb.features.sample import stratified_sample
from sqlnb.methods.trees.bins import number_bins
from sqlnb.methods.trees.grow import Growth, grow_trees
from sqlnb.sources import Source

TREE_DEPTH, TREE_LEAF = 6, 5  # unless max_depth and min_samples_leaf are given


def learn_cuts(source: Source, structure: Structure, options: Options) -> Structure:
    """Give cuts to each binned feature that has none. One that gets none is left out."""
    uncut = [f for f in structure.features if isinstance(f, specs.Binned) and not f.cuts]
    if not uncut:
        return structure
    how = "a tree" if options.bins == "tree" else "MDL"
    if options.bins == "tree":
        found = _tree_cuts(source, structure, options)
    else:
        found = _mdl_cuts(source, structure.with_features(uncut), options)
    cut = {
        feature.name: replace(feature, cuts=tuple(sorted(found.get(feature.column, ()))))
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


def _mdl_cuts(source: Source, structure: Structure, options: Options) -> dict[str, set[float]]:
    weight = options.sample_weight
    sizes = class_sizes(source, structure, weight)
    sample = stratified_sample(source, structure, sizes, weight, options.seed)
    candidates = [number_bins(feature, sample) for feature in structure.features]
    fine = [bins.feature for bins in candidates]
    tables = count(source, structure.with_features(fine), weight).tally().tables(fine, list(sizes))
    cuts = {}
    for bins, table in zip(candidates, tables.values()):
        codes = np.flatnonzero(table.weights[:-1].any(axis=1)) + 1
        places = supervised_places(table.weights[codes - 1], penalty=mdl_penalty)
        cuts[bins.feature.column] = set(bins.cuts(codes[places - 1], codes[places]).tolist())
    return cuts
