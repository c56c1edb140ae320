"""Categories and crosses as grouping sets, in batches that are each one GROUP BY."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from sqlnb.core import specs
from sqlnb.engine.templates import Sql
from sqlnb.features.expressions import Expressions
from sqlnb.features.readings import GroupKey

MOST_KEYS = 60  # in one GROUP BY, beside the label and the fold; Spark takes 64


class GroupingSet(NamedTuple):
    feature: str
    keys: list[Sql]


@dataclass
class GroupBy:
    """Keys that are named alike are named together, since only one of them is ever present."""

    sets: list[GroupingSet] = field(default_factory=list)
    names: dict[Sql, Sql] = field(default_factory=dict)  # the value's name, where a key is present
    alike: dict[Sql, list[Sql]] = field(default_factory=dict)  # the keys that an alias stands for
    _aliases: dict[tuple[str, Sql], Sql] = field(default_factory=dict)

    @property
    def keys(self) -> list[Sql]:
        return [key for one in self.sets for key in one.keys]

    def add(self, read: Expressions, feature: specs.Feature) -> None:
        """Two features may share an expression, but each needs keys of its own to be known by."""
        found = [group_key(read, part) for part in _parts(feature)]
        keys = [read.steps.rename("feature_keys", "key", key.key) for key in found]
        self.sets.append(GroupingSet(feature.name, keys))
        if isinstance(feature, specs.Cross):
            names = [key.name(alias) for key, alias in zip(found, keys)]
            self.names[keys[0]] = read.cross_name(feature, names)
        else:
            self.alike.setdefault(self._alias(found[0].type, found[0].name), []).extend(keys)

    def _alias(self, key_type: str, name: Callable[[Sql], Sql]) -> Sql:
        manner = key_type, name(Sql("category"))
        if manner not in self._aliases:
            alias = self._aliases[manner] = Sql(f"category_{len(self._aliases) + 1}")
            self.names[alias] = name(alias)
        return self._aliases[manner]


def batches(read: Expressions, features: Sequence[specs.Feature], most_keys: int) -> list[GroupBy]:
    found: list[GroupBy] = []
    for feature in features:
        if not found or len(found[-1].keys) + len(_parts(feature)) > most_keys:
            found.append(GroupBy())
        found[-1].add(read, feature)
    return found


def group_key(read: Expressions, feature: specs.Feature) -> GroupKey:
    if isinstance(feature, specs.Coded):
        return GroupKey(read.code(feature), "code", partial(read.name_of_code, feature))
    assert isinstance(feature, specs.Categorical)
    if feature.missing_is_value:
        return GroupKey(read.category(feature)[0], "text", Sql)
    return read.group_key(read.structure.column[feature.column])


def _parts(feature: specs.Feature) -> Sequence[specs.Feature]:
    return feature.parts if isinstance(feature, specs.Cross) else (feature,)
