"""Supervised bins for Naive Bayes: from one tree over all columns, or by MDL for each."""

import math
from dataclasses import replace

import numpy as np

from sqlnb.core import specs
from sqlnb.core.options import Options
from sqlnb.core.structure import Choice, Structure
from sqlnb.count.scan import class_sizes, count
from sqlnb.features.sample import stratified_sample
from sqlnb.methods.trees.grow import grow
from sqlnb.methods.trees.ladders import ladder
from sqlnb.methods.trees.paths import ANY_NUMBER
from sqlnb.methods.trees.splits import impurity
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
    depth, leaf = options.max_depth or TREE_DEPTH, options.min_samples_leaf or TREE_LEAF
    [tree], _ = grow(source, splittable, replace(options, max_depth=depth, min_samples_leaf=leaf))
    cuts: dict[str, set[float]] = {}
    for split in tree.splits:
        if not isinstance(split.test, tuple) and split.test != ANY_NUMBER:
            cuts.setdefault(split.column, set()).add(float(split.test))
    return cuts


def _mdl_cuts(source: Source, structure: Structure, options: Options) -> dict[str, set[float]]:
    weight = options.sample_weight
    sizes = class_sizes(source, structure, weight)
    sample = stratified_sample(source, structure, sizes, weight, options.seed)
    ladders = [ladder(feature, sample) for feature in structure.features]
    fine = [step.feature for step in ladders]
    tables = count(source, structure.with_features(fine), weight).tally().tables(fine, list(sizes))
    cuts = {}
    for step, table in zip(ladders, tables.values()):
        codes = np.flatnonzero(table.weights[:-1].any(axis=1)) + 1
        places = mdl_boundaries(table.weights[codes - 1])
        cuts[step.feature.column] = {step.cut(codes[place - 1], codes[place]) for place in places}
    return cuts


def mdl_boundaries(weights: np.ndarray) -> list[int]:
    """Where to cut ordered bins x classes, by Fayyad and Irani's minimum description length."""
    pending, boundaries = [(0, len(weights))], []
    while pending:
        start, end = pending.pop()
        if end - start < 2:
            continue
        running = np.cumsum(weights[start:end], axis=0)
        whole, left = running[-1], running[:-1]
        costs = impurity(left, "entropy") + impurity(whole - left, "entropy")
        best = int(costs.round(9).argmin())
        parts = np.array([whole, left[best], weights[start + best + 1 : end].sum(axis=0)])
        classes, entropies = (parts > 0).sum(axis=1), impurity(parts, "entropy") / parts.sum(axis=1)
        # What it costs to describe the cut, in nats, against what it saves on the labels.
        price = math.log(max(whole.sum() - 1, 1)) + math.log(3 ** int(classes[0]) - 2)
        price -= float((classes * entropies) @ [1, -1, -1])
        if impurity(whole, "entropy") - costs[best] > price + 1e-9:
            boundaries.append(start + best + 1)
            pending += [(start, boundaries[-1]), (boundaries[-1], end)]
    return sorted(boundaries)
