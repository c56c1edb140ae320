"""Which columns the options features, kinds and exclude name, and what they ask of each."""

from collections.abc import Mapping
from typing import Any

from sqlnb.core.options import Options, names_in
from sqlnb.core.specs import Feature
from sqlnb.errors import DataError, OptionError
from sqlnb.features.requested import count_columns, parse_kind
from sqlnb.sources import Field, Header

DEFAULT_GROUP = "counts"  # the feature made of every number column whose kind is "multinomial"


class Selection:
    """`roles` are the target, and then the weight if there is one."""

    def __init__(self, header: Header, roles: list[Field], options: Options) -> None:
        self.header = header
        self.options = options
        self.asked: dict[str, dict[str, Any]] = {}  # each kind in its long form, by column
        self.groups: list[Feature] = []  # the features that are made of several columns
        self.fields = self._choose_fields(roles)

    def is_wanted(self, name: str) -> bool:
        """Whether the user listed a column, so that it is never left out."""
        return self.options.features is not None or name in self.asked

    def _choose_fields(self, roles: list[Field]) -> dict[str, Field]:
        """The columns to consider, by the options features, kinds and exclude."""
        options = self.options
        header = self.header
        listed = options.features
        if not isinstance(options.kinds, Mapping | None):
            raise OptionError('kinds maps columns to kinds, as in kinds={"age": "binned"}.')
        asked = {**(listed if isinstance(listed, Mapping) else {}), **(options.kinds or {})}
        group_names = self._note_kinds({k: v for k, v in asked.items() if v is not None})
        if listed is None:
            names = [field.name for field in header.fields if field not in roles]
        else:
            wanted = [name for name in names_in(listed) if name not in group_names]
            names = [header.find(name, "named in features").name for name in wanted]
            names += [name for group in self.groups for name in group.columns]
        for role, field in zip(("target", "weight"), roles):
            if field.name in names or field.name in self.asked:
                raise OptionError(f'"{field.name}" is the {role}, so it cannot be a feature too.')
        excluded = {
            header.find(name, "named in exclude").name for name in names_in(options.exclude)
        }
        chosen = {name: header.find(name, "") for name in names if name not in excluded}
        if idle := [name for name in self.asked if name not in chosen]:
            raise OptionError(
                f'"{idle[0]}" has a kind but is not among the features. Drop one of the two.'
            )
        if not chosen:
            raise DataError(f"There is no column to learn from in {header.description}.")
        return chosen

    def _note_kinds(self, asked: Mapping[str, Any]) -> set[str]:
        """Record each kind by its column. Returns the names that stand for groups of columns."""
        groups: dict[str, dict[str, Any]] = {}
        for name, given in asked.items():
            kind = parse_kind(name, given)
            if "columns" in kind:
                groups[name] = kind
                continue
            field = self.header.find(name, "given a kind")
            if kind["kind"] == "multinomial" and field.family != "list":
                groups.setdefault(DEFAULT_GROUP, kind | {"columns": []})["columns"].append(name)
            else:
                self.asked[field.name] = kind
        for name, kind in groups.items():
            members = [self.header.find(m, f'in "{name}"').name for m in names_in(kind["columns"])]
            if not members or (
                self.header.get(name) and self.header.find(name, "").name not in members
            ):
                raise OptionError(
                    f'The group "{name}" needs columns, and a name that no other has.'
                )
            self.asked |= {member: {"kind": "gaussian"} for member in members}  # read as numbers
            self.groups.append(count_columns(name, members, kind, self.options))
        return {name for name in groups if name in asked and "columns" in asked[name]}
