"""The reference implementation: the formulas again, in NumPy, sharing no maths with sql/.

It is written to be checked by eye, and is slow. `read` turns raw values into `rows`: a frame of
floats, with NaN for a missing number or boolean, and of objects, with None for other gaps.
"""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import cache, reduce
from itertools import compress, groupby
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from dateutil.parser import parse, parserinfo
from scipy.special import entr, logsumexp, ndtr, ndtri, rel_entr

from sqlnb.core import characters, missing, specs
from sqlnb.core.snapshot import Snapshot
from sqlnb.core.structure import Structure
from sqlnb.core.tally import CLASSES, COUNTS, MOMENTS, Tally

Rows: TypeAlias = pd.DataFrame
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def _normal(x: Any, mean: float, variance: float) -> Any:
    return -0.5 * np.log(2 * np.pi * variance) - (x - mean) ** 2 / (2 * variance)


def _gamma(x: Any, mean: float, variance: float) -> Any:
    shape, scale = mean**2 / variance, variance / mean
    return (shape - 1) * np.log(x) - x / scale - shape * np.log(scale) - math.lgamma(shape)


# For each distribution: where it is defined, what is averaged, and ln P(x) from that average and
# its variance, less any term that is the same for every class.
DISTRIBUTIONS: dict[str, tuple[Any, Any, Any]] = {
    "gaussian": (np.isfinite, lambda x: x, _normal),
    "lognormal": (lambda x: x > 0, np.log, lambda x, *fit: _normal(np.log(x), *fit) - np.log(x)),
    "poisson": (
        lambda x: (x >= 0) & (x % 1 == 0),
        lambda x: x,
        lambda x, rate, _: x * np.log(rate) - rate,
    ),
    "gamma": (lambda x: x > 0, lambda x: x, _gamma),
}


def read(columns: Sequence[specs.Column], raw: Mapping[str, Sequence[Any]], size: int) -> Rows:
    """Python values of any type, by column, as the model reads them."""
    readings = {
        column.name: pd.Series(
            [None if x is None else READERS[column.type](x, column) for x in raw[column.name]],
            dtype=object if column.type in ("text", "list") else float,
        )
        for column in columns
    }
    return pd.DataFrame(readings, index=range(size))


def _cleaned(text: str) -> str:
    spaced = "".join(" " if character in missing.ODD_SPACES else character for character in text)
    return unicodedata.normalize("NFC", spaced.strip(missing.PADDING))


def _rewritten(text: str, column: specs.Column) -> str:
    return reduce(lambda so_far, pair: so_far.replace(*pair), column.rewrites, text)


def _read_text(x: Any, column: specs.Column) -> str | None:
    if isinstance(x, bool):
        x = column.booleans[x]
    elif isinstance(x, float | Decimal):
        if not abs(float(x)) < missing.LARGEST:
            return None
        is_long = column.cleaned and missing.LONG_NUMBER <= abs(float(x)) <= 1e37
        x = round(Decimal(str(x))) if is_long else specs.spell(float(x))
    elif isinstance(x, datetime):
        clock = x.astimezone(UTC).replace(tzinfo=None) if x.tzinfo else x
        x = (str(clock).rstrip("0") if clock.microsecond else str(clock)) + "+00" * bool(x.tzinfo)
    text = _rewritten(_cleaned(str(x)), column) if column.cleaned else str(x)
    text = text.strip(" " + missing.ODD_SPACES) if column.trim else text
    return None if text in column.missing else text


def _read_number(x: Any, column: specs.Column) -> float | None:
    def parsed(text: str) -> float | None:
        try:
            return float({"true": 1, "false": 0}.get(text, text))
        except ValueError:
            return None

    if isinstance(x, str):
        text = _cleaned(x)
        is_absent = text in (*missing.MISSING_SPELLINGS, *column.missing)
        x = (
            None
            if is_absent
            else parsed(text if parsed(text) is not None else _rewritten(text, column))
        )
    if x is None or not abs(float(x)) < missing.LARGEST or float(x) in map(parsed, column.missing):
        return None
    return float(x)


def _read_boolean(x: Any, column: specs.Column) -> float | None:
    word = (_read_text(x, specs.Column("", "text", cleaned=True)) or "").lower()
    if word in ("true", "t", "yes", "y", "1", "1.0"):
        return 1.0
    return 0.0 if word in ("false", "f", "no", "n", "0", "0.0") else None


def _read_time(x: Any, column: specs.Column) -> float | None:
    if not isinstance(x, date):
        text = _cleaned(str(x))
        if text in (*missing.MISSING_SPELLINGS, *column.missing):
            return None
        is_year_last = not text[:4].isdigit()
        x = parse(text, _TwoDigitYears(), dayfirst=column.day_first and is_year_last)
    moment = x if isinstance(x, datetime) else datetime(x.year, x.month, x.day)
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(seconds=1)


class _TwoDigitYears(parserinfo):
    def convertyear(self, year: int, century_specified: bool = False) -> int:
        return year if century_specified or year > 99 else year + (2000 if year < 69 else 1900)


def _derived(column: specs.Derived, *sources: float) -> float:
    if np.isnan(sources).any():
        return np.nan
    if column.formula == "date from":
        return reduce(lambda date, part: 100 * date + part, sources)
    if len(sources) == 2:
        x, y = sources
        if column.formula == "ratio":
            return x / y if abs(y) > 1e-100 else np.nan
        return (x - y) / (86_400 if column.formula == "days between" else 1)
    moment = _EPOCH + timedelta(seconds=sources[0])
    if column.formula == "date":
        return moment.year * 10_000 + moment.month * 100 + moment.day
    return moment.isoweekday() if column.formula == "weekday" else getattr(moment, column.formula)


def _read_list(x: Sequence[str | None], column: specs.Column) -> list[str]:
    return [_cleaned(tag) if column.cleaned else tag for tag in x if tag is not None]


READERS: dict[str, Callable[[Any, specs.Column], Any]] = {
    "text": _read_text,
    "number": _read_number,
    "boolean": _read_boolean,
    "list": _read_list,
    "time": _read_time,
}


def count_raw(
    structure: Structure, rows: Rows, raw: Mapping[str, Sequence[Any]], weight: str | None
) -> Tally:
    """`count` for the rows that have a label and a weight, both of which are still raw."""
    target = structure.target.column
    labels: list[Any] = []
    for x in raw[target.name]:
        reading = None if x is None else READERS[target.type](x, target)
        is_whole = reading is not None and target.type == "number" and str(x).lstrip("-").isdigit()
        labels.append(
            str(int(x)) if is_whole else None if reading is None else target.name_of(reading)
        )
    weights = np.ones(len(rows))
    if weight is not None:
        weights = read([specs.Column(weight, "number")], raw, len(rows))[weight].to_numpy()
    used = pd.notna(labels) & (weights > 0)
    return count(structure, rows[used], list(compress(labels, used)), weights[used])


def count(structure: Structure, rows: Rows, labels: Sequence[str], weights: np.ndarray) -> Tally:
    """What training should find in some labelled rows of positive weight."""
    members = {label: np.asarray(labels) == label for label in set(labels)}
    counts, moments = [], []
    for feature in structure.features:
        if isinstance(feature, specs.Numeric):
            supports, measure, _ = DISTRIBUTIONS[feature.distribution]
            x = rows[feature.column].to_numpy()
            for label, is_member in members.items():
                if (used := is_member & supports(x)).any():
                    values, w = measure(x[used]), weights[used]
                    mean = np.average(values, weights=w)
                    moments.append(
                        (feature.name, label, used.sum(), w.sum(), mean, w @ (values - mean) ** 2)
                    )
            continue
        cells: dict[tuple[str, str], np.ndarray] = defaultdict(lambda: np.zeros(2))
        for seen, label, weight in zip(_observations(structure, feature, rows), labels, weights):
            for value, amount in seen.items():
                cells[value, label] += (
                    1 if isinstance(feature, specs.CountColumns) else amount,
                    weight * amount,
                )
        counts += [(feature.name, *key, int(n), weight) for key, (n, weight) in cells.items()]
    classes = [(label, used.sum(), weights[used].sum()) for label, used in members.items()]
    parts = zip((classes, counts, moments), (CLASSES, COUNTS, MOMENTS))
    return Tally(*(pd.DataFrame(part, columns=columns) for part, columns in parts))


def probabilities(model: Snapshot, rows: Rows) -> np.ndarray:
    """Rows x classes, from a model's counts."""
    settings, classes = model.settings, model.classes
    sizes = dict(zip(model.tally.classes["class"], model.tally.classes["weight"]))
    frequencies = np.array([sizes[label] for label in classes]) / sum(sizes.values())
    priors = frequencies if settings.priors is None else np.ones(len(classes))
    if isinstance(settings.priors, Mapping):
        priors = np.array([settings.priors[label] for label in classes])
    priors = priors / priors.sum()
    with np.errstate(divide="ignore", invalid="ignore"):
        scores = SCORES[settings.method](model, rows, priors, frequencies)
        scores[np.isneginf(scores).all(axis=1)] = np.log(priors)
    return np.exp(scores - logsumexp(scores, axis=1, keepdims=True))


def _naive(model: Snapshot, rows: Rows, priors: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    weights, own = _feature_weights(model), np.eye(len(priors))
    scores = np.log(priors) + _log_likelihood(model, rows, weights, own)
    if not model.settings.one_vs_all:
        return scores
    rest = np.log(1 - priors) + _log_likelihood(model, rows, weights, 1 - own)
    return scores - np.logaddexp(scores, rest)


def _tuned(model: Snapshot, rows: Rows, priors: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    return np.log(priors) + _tuned_evidence(model, rows, frequencies)


def _trees(model: Snapshot, rows: Rows, priors: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    return np.log(_tree_votes(model, rows) * priors / frequencies)


# Each method's scores, as rows x classes, before the softmax.
SCORES = {"naive": _naive, "tuned": _tuned, "tree": _trees, "forest": _trees}


def _feature_weights(model: Snapshot) -> dict[str, float]:
    given, features = model.settings.feature_weights, model.structure.features
    if not isinstance(given, str):
        return {feature.name: (given or {}).get(feature.name, 1.0) for feature in features}
    amounts = []
    for feature in features:
        table = (
            _normal_bins(model, feature)
            if isinstance(feature, specs.Numeric)
            else _table(model, feature, keep_rare=True)[1]
        )
        joint = table / (table.sum() or 1)
        of_values, of_classes = joint.sum(axis=1), joint.sum(axis=0)
        information = max(rel_entr(joint, np.outer(of_values, of_classes)).sum(), 0)
        divisor = entr(of_values).sum() if given == "gain_ratio" else 1
        amounts.append(information / divisor if divisor > 1e-15 else 0.0)
    scaled = np.divide(amounts, np.mean(amounts)) if sum(amounts) > 1e-12 else np.ones(len(amounts))
    return {feature.name: weight for feature, weight in zip(features, scaled)}


def _normal_bins(model: Snapshot, feature: specs.Numeric) -> np.ndarray:
    """Each class's weight, spread as a normal curve over twenty bins of the whole column."""
    stored = model.tally.moments[model.tally.moments["feature"] == feature.name]
    weight, mean, m2 = stored[["weight", "mean", "m2"]].to_numpy(float).T
    if not len(stored) or not (m2.any() or np.ptp(mean)):
        return np.zeros((1, 1))
    centre = np.average(mean, weights=weight)
    deviation = np.sqrt((m2 + weight * (mean - centre) ** 2).sum() / weight.sum())
    edges = centre + deviation * ndtri(np.linspace(0, 1, 21))
    own = np.maximum(np.sqrt(m2 / weight), 1e-3 * deviation)
    return weight * np.diff(ndtr((edges[:, None] - mean) / own), axis=0)


def _log_likelihood(
    model: Snapshot, rows: Rows, weights: Mapping[str, float], groups: np.ndarray
) -> np.ndarray:
    """Column k of `groups` marks the classes that are pooled for class k: itself, or the rest."""
    settings, total = model.settings, np.zeros((len(rows), len(model.classes)))
    counted = {
        f: _table(model, f) for f in model.structure.features if not isinstance(f, specs.Numeric)
    }
    for feature in model.structure.features:
        if not weights[feature.name]:
            continue
        if isinstance(feature, specs.Numeric):
            total += weights[feature.name] * _log_density(
                model, feature, rows[feature.column].to_numpy(), groups
            )
            continue
        values, table = counted[feature]
        dictionary = (
            np.vstack([t for _, t in counted.values()])
            if settings.dictionary == "shared"
            else table
        )
        if not len(dictionary):
            continue
        is_complement = isinstance(feature, specs.Bag) and feature.complement
        pooled = 1 - groups if is_complement else groups
        table = np.vstack([table, np.zeros(len(groups))])  # and a row for unseen values
        shares = (table @ pooled + settings.alpha) / (
            dictionary.sum(0) @ pooled + settings.alpha * len(dictionary)
        )
        overall = table.sum(axis=1, keepdims=True) / dictionary.sum() if dictionary.any() else 1
        logs = np.log(np.where(np.isnan(shares), overall, shares)) * (-1 if is_complement else 1)
        if settings.unseen == "ignore":
            logs[-1] = 0
        total += weights[feature.name] * _look_up(
            model, feature, rows, values, logs.clip(max=1e290)
        )
    return total


def _log_density(
    model: Snapshot, feature: specs.Numeric, x: np.ndarray, groups: np.ndarray
) -> np.ndarray:
    supports, _, log_density = DISTRIBUTIONS[feature.distribution]
    stored = model.tally.moments[model.tally.moments["feature"] == feature.name].set_index("class")
    weight, mean, m2 = (
        stored.reindex(model.classes)[["weight", "mean", "m2"]].fillna(0).to_numpy(float).T
    )

    def pooled(members: np.ndarray) -> tuple[float, float]:
        centre = np.average(mean, weights=weight * members)
        return centre, members @ (m2 + weight * (mean - centre) ** 2) / (weight @ members)

    result = np.zeros((len(x), len(groups)))
    overall = pooled(np.ones(len(groups))) if weight.any() else (0, 0)
    if overall[1] > 1e-30 * overall[0] ** 2:  # a constant column gives no evidence
        floor = max(model.settings.variance_floor, 1e-18)
        fits = [pooled(members) for members in groups.T if weight @ members]
        mean_scale, variance_scale = overall
        if feature.capped_floor:
            mean_scale = _capped(mean_scale, [m for m, _ in fits if m > 0])
            variance_scale = _capped(variance_scale, [v for m, v in fits if v > 1e-24 * m**2])
        for klass, members in enumerate(groups.T):
            centre, variance = pooled(members) if weight @ members else overall
            if feature.distribution == "poisson":
                centre = max(centre, floor * mean_scale)
            result[supports(x), klass] = log_density(
                x[supports(x)], centre, max(variance, floor * variance_scale)
            )
    return result


def _capped(overall: float, by_class: list[float]) -> float:
    """At most a hundred times the lower quartile of the classes' own figures."""
    return min(overall, 100 * sorted(by_class)[(len(by_class) - 1) // 4]) if by_class else overall


def _tuned_evidence(model: Snapshot, rows: Rows, frequencies: np.ndarray) -> np.ndarray:
    """Each class's offset, plus weight * evidence for each feature and each of its smoothings."""
    fitted = model.structure.fitted
    assert fitted is not None
    offsets = np.array([fitted.offsets.get(label, 0.0) for label in model.classes])
    total = np.tile(offsets * (not fitted.carriers), (len(rows), 1))
    for feature in model.structure.features:
        values, table = _table(model, feature)
        is_bag = isinstance(feature, specs.Bag)
        shares = table.sum(0) / (table.sum() or 1) if is_bag else frequencies
        scores = np.zeros_like(table) + fitted.carriers.get(feature.name, 0) * offsets
        for weight, pseudo_weight, spread, *is_line in fitted.mixture(feature.name):
            if any(is_line):
                scores += weight * _line(feature, table, pseudo_weight)
            else:
                scores += weight * _log_ratio(feature, values, table, shares, pseudo_weight, spread)
        if feature.min_rows > 1:
            counts = model.tally.counts[model.tally.counts["feature"] == feature.name]
            scores[counts.groupby("value")["n"].sum()[values] < feature.min_rows] = 0
        total += _look_up(model, feature, rows, values, np.vstack([scores, 0 * offsets]))
    return total


def _log_ratio(
    feature: specs.Feature,
    values: list[str],
    table: np.ndarray,
    shares: np.ndarray,
    pseudo_weight: float,
    spread: float,
) -> np.ndarray:
    """ln((observed + s) / (expected + s)). A combination also expects its parts' own ratios."""

    def ratio(observed: np.ndarray, known: Any = 1) -> np.ndarray:
        expected = np.outer(observed.sum(axis=1), shares) * known
        return (observed + pseudo_weight) / (expected + pseudo_weight)

    known = np.ones_like(table)
    if isinstance(feature, specs.Cross):
        for names in zip(*(value.split(" | ") for value in values)):
            known *= ratio(pd.DataFrame(table).groupby(np.array(names)).transform("sum").to_numpy())
    elif isinstance(feature, specs.Interaction):
        sizes = [len(part.values) for part in feature.parts]
        for part, codes in zip(feature.parts, np.unravel_index(range(len(table)), sizes)):
            own = np.eye(len(part.values))[codes].T @ table
            known *= ratio(_lending(part, spread) @ own)[codes]
        table = reduce(np.kron, [_lending(part, spread) for part in feature.parts]) @ table
    elif isinstance(feature, specs.Binned):
        table = _lending(feature, spread) @ table
    return np.log(ratio(table, known))


def _line(feature: specs.Feature, table: np.ndarray, pseudo_weight: float) -> np.ndarray:
    """Linear discriminant analysis of the ranges' normal scores, with means shrunk towards 0."""
    assert isinstance(feature, specs.Binned)
    ranges = table[: len(feature.cuts) + 1]
    sizes, total = ranges.sum(axis=1), ranges.sum() + 2 * pseudo_weight
    ranks = (np.cumsum(sizes) - sizes / 2 + pseudo_weight) / total
    z = 4.91 * (ranks**0.14 - (1 - ranks) ** 0.14)
    z -= sizes @ z / total
    means = z @ ranges / (ranges.sum(axis=0) + pseudo_weight)
    variance = (sizes @ z**2 + 2 * pseudo_weight - z @ ranges @ means) / total
    return np.vstack([(np.outer(z, means) - means**2 / 2) / variance, 0 * table[len(ranges) :]])


def _lending(part: specs.Coded, spread: float) -> np.ndarray:
    """The share of each category's counts that each other category borrows."""
    shares = np.eye(len(part.values))
    if isinstance(part, specs.Binned) and spread and len(part.cuts) <= 256:
        ranges = len(part.cuts) + 1
        for one, other in np.ndindex(ranges, ranges):
            shares[one, other] = math.exp(-abs(one - other) / (spread * ranges))
    return shares


def _tree_votes(model: Snapshot, rows: Rows) -> np.ndarray:
    votes = np.zeros((len(rows), len(model.classes)))
    for tree in model.structure.features:
        leaves, table = _table(model, tree)
        votes += _look_up(model, tree, rows, leaves, table / table.sum(axis=1, keepdims=True))
    return votes / len(model.structure.features)


def _table(
    model: Snapshot, feature: specs.Feature, keep_rare: bool = False
) -> tuple[list[str], np.ndarray]:
    """A feature's vocabulary, and the weight of each value in each class."""
    counts = model.tally.counts[model.tally.counts["feature"] == feature.name]
    table = (
        counts.pivot(index="value", columns="class", values="weight")
        .reindex(columns=model.classes)
        .fillna(0)
    )
    if isinstance(feature, specs.Coded):
        table = table.reindex(list(feature.values), fill_value=0)
    if isinstance(feature, specs.Bag) and feature.min_count > 1 and not keep_rare:
        table = table[table.sum(axis=1) >= feature.min_count]
    return list(table.index), table.to_numpy(float)


def _look_up(
    model: Snapshot, feature: specs.Feature, rows: Rows, values: list[str], table: np.ndarray
) -> np.ndarray:
    """For each row, the sum of the table's entries for what it holds. Unseen values are last."""
    place = {value: position for position, value in enumerate(values)}
    result = np.zeros((len(rows), table.shape[1]))
    for row, seen in enumerate(_observations(model.structure, feature, rows)):
        for value, amount in seen.items():
            result[row] += amount * table[place.get(value, -1)]
    return result


def _observations(
    structure: Structure, feature: specs.Feature, rows: Rows
) -> list[Mapping[str, float]]:
    """For each row, the values of a feature that it holds, and how much of each."""
    records: list[Any] = rows[list(structure.sources(feature))].to_dict("records") or [{}] * len(
        rows
    )
    for column in (column for column in structure.derived if column.name in feature.columns):
        for record in records:
            record[column.name] = _derived(column, *(record[name] for name in column.sources))
    if isinstance(feature, specs.CountColumns):
        return [{name: x for name, x in record.items() if x > 0} for record in records]
    if isinstance(feature, specs.Text):
        known = None if feature.vocabulary is None else set(feature.vocabulary)
        bags = (tokens(text or "", feature) for text in rows[feature.column])
        return [Counter(t for t in bag if known is None or t in known) for bag in bags]
    if isinstance(feature, specs.Tags):
        return [Counter(filter(None, tags or ())) for tags in rows[feature.column]]
    found = (_category(structure, feature, record) for record in records)
    return [{} if value is None else {value: 1} for value in found]


def tokens(text: str, feature: specs.Text) -> list[str]:
    def once_each(items: list[str]) -> list[str]:
        return list(dict.fromkeys(items)) if feature.distinct else items

    def in_a_row(items: Sequence[str], length: int, between: str = "") -> list[str]:
        return [between.join(items[at : at + length]) for at in range(len(items) - length + 1)]

    runs = _alphanumeric_runs(text) if feature.tokens == "alphanumeric" else _runs(text)
    if feature.tokens == "pairs":
        shapes = ["".join("#" if c in "0123456789" else c for c in run) for run in runs]
        return once_each(in_a_row(["^", *shapes, "$"], 2, " ")) if runs else []
    if feature.tokens == "pieces":
        marked = [f"<{run[: characters.LONGEST_RUN]}>" for run in once_each(runs)]
        return [piece for run in marked for length in (3, 4) for piece in in_a_row(run, length)]
    words: list[str] = []
    for run in runs:
        start = run[: characters.LONGEST_RUN]
        is_cut_up = feature.tokens == "characters" and _role(run[0]) == "unspaced"
        words += [*start, *in_a_row(start, 2)] if is_cut_up else [run]
    for length in range(2, feature.ngrams + 1):
        words += in_a_row(runs, length, " ")
    return once_each(words)


def _alphanumeric_runs(text: str) -> list[str]:
    def is_part_of_word(character: str) -> bool:
        return character == "_" or unicodedata.category(character)[0] in "LMN"

    return "".join(c.lower()[0] if is_part_of_word(c) else " " for c in text).split()


def _runs(text: str) -> list[str]:
    narrow = dict(zip(characters.WIDE, characters.NARROW))
    lowered = (character.lower()[0] for character in unicodedata.normalize("NFC", text))
    runs = []
    for role, group in groupby((narrow.get(c, c) for c in lowered), key=_role):
        run = "".join(group)
        if role == "flag":
            runs += [run[at : at + 2] for at in range(0, len(run) - 1, 2)]
        elif role != "separator":
            runs += list(run) if role == "emoji" else [run]
    return runs


@cache
def _role(character: str) -> str:
    roles = {
        "flag": characters.FLAG_LETTERS,
        "emoji": characters.EMOJI,
        "unspaced": characters.UNSPACED,
        "separator": characters.SEPARATORS,
    }
    for role, ranges in roles.items():
        if any(low <= ord(character) <= high for low, high in ranges):
            return role
    return "spaced"


def _category(structure: Structure, feature: specs.Feature, record: dict[str, Any]) -> str | None:
    def named(column: str) -> str | None:
        x = record[column]
        if structure.column[column].type == "text" or pd.isna(x):
            return None if pd.isna(x) else x
        return (
            str(bool(x)).lower() if structure.column[column].type == "boolean" else specs.spell(x)
        )

    def holds(test: specs.Condition) -> bool | None:
        if pd.isna(x := record[test.column]):
            return None
        if test.among is not None:
            return named(test.column) in test.among
        return bool(
            (test.lower is None or x >= test.lower) and (test.upper is None or x < test.upper)
        )

    match feature:
        case specs.Tree():
            node = 0 if feature.splits else -1
            while node >= 0:
                split = feature.splits[node]
                passes = holds(split.condition)
                node = (
                    split.yes if (split.missing_passes if passes is None else passes) else split.no
                )
            return f"leaf {-node}"
        case specs.Rule():
            results = list(map(holds, feature.conditions))
            return "0" if False in results else None if None in results else "1"
        case specs.Cross():
            names = [_category(structure, part, record) for part in feature.parts]
            escaped = [re.sub(r"[\\|]", r"\\\g<0>", name) for name in names if name is not None]
            return " | ".join(escaped) if len(escaped) == len(names) else None
        case specs.Interaction():
            parts = [(part.column, _category(structure, part, record)) for part in feature.parts]
            return (
                None
                if any(v is None for _, v in parts)
                else ", and ".join(f"{c} is {v}" for c, v in parts)
            )
    assert isinstance(feature, specs.ColumnFeature)
    if pd.isna(x := record[feature.column]):
        return specs.MISSING if getattr(feature, "missing_is_value", False) else None
    match feature:
        case specs.Bernoulli():
            return "1" if x > 0 else "0"
        case specs.Binned():
            return feature.values[
                len(feature.cuts) + 1 if x == feature.spike else sum(x >= c for c in feature.cuts)
            ]
        case specs.Grouped():
            name = named(feature.column)
            return next(
                (v for v, group in zip(feature.values, feature.groups) if name in group),
                specs.OTHER,
            )
    return named(feature.column)
