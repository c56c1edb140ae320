"""Features in the user's terms. A column may have many views, and is still spoken of once."""

from sqlnb.core import specs
from sqlnb.core.structure import Structure


def subject(structure: Structure, feature: specs.Feature) -> str:
    """Such as "distance", or "carrier with origin". A bag of count columns has its own name."""
    if isinstance(feature, specs.CountColumns):
        return feature.name
    first, *others = subject_columns(structure, feature)
    return f"{first} with {' and '.join(others)}" if others else first


def reason(structure: Structure, feature: specs.Feature) -> str:
    """What an explanation calls a feature. A rule says more than its columns' names do."""
    return feature.name if isinstance(feature, specs.Rule) else subject(structure, feature)


def subject_columns(structure: Structure, feature: specs.Feature) -> list[str]:
    """In one order, whichever way round the feature has them."""
    return sorted(structure.sources(feature))
