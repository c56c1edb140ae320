"""How a tuned model uses each column, in a few words."""

from collections import defaultdict

from sqlnb.core.specs import Bag, Binned, Derived, Feature, Text, parts_of, spell
from sqlnb.core.structure import Structure
from sqlnb.methods.tuned.evidence import Smoothing

MOST_PARTNERS = 3  # that are named
_PHRASES = {
    "difference": "difference from {}",
    "ratio": "ratio to {}",
    "days between": "days apart from {}",
    "date from": "date",
}


def column_uses(structure: Structure) -> dict[str, str]:
    alone: dict[str, list[str]] = defaultdict(list)
    partners: dict[str, list[str]] = defaultdict(list)
    for feature in structure.features:
        for part in parts_of(feature):
            own = structure.sources(part)
            for name in own:
                partners[name] += [
                    other for other in structure.sources(feature) if other not in own
                ]
                if isinstance(column := structure.column[part.columns[0]], Derived):
                    phrase = _PHRASES.get(column.formula, column.formula)
                    alone[name].append(phrase.format(*(other for other in own if other != name)))
                elif part is feature:
                    alone[name].append(_way(structure, feature))
    return {
        column.name: _in_words(alone[column.name], partners[column.name])
        for column in structure.columns
    }


def _way(structure: Structure, feature: Feature) -> str:
    if isinstance(feature, Bag):
        return (
            feature.tokens.replace("alphanumeric", "words")
            if isinstance(feature, Text)
            else "counts"
        )
    if not isinstance(feature, Binned):
        return "each value"
    if len(feature.cuts) < 2:
        return f"cut at {spell(feature.cuts[0])}" if feature.cuts else "missing or not"
    assert structure.fitted is not None
    ways = [
        (abs(w), Smoothing(*smoothing)) for w, *smoothing in structure.fitted.mixture(feature.name)
    ]
    straight = sum(size for size, smoothing in ways if smoothing.is_line)
    return "trend" if straight > 0.75 * sum(size for size, _ in ways) else "ranges"


def _in_words(ways: list[str], partners: list[str]) -> str:
    names = list(dict.fromkeys(partners))
    together = ", ".join(names[:MOST_PARTNERS])
    if len(names) > MOST_PARTNERS:
        together += f" and {len(names) - MOST_PARTNERS} more"
    phrases = [", ".join(dict.fromkeys(ways)), together and f"with {together}"]
    return "; ".join(filter(None, phrases))
