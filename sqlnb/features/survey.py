"""Choosing a structure: a sample guides the choice, and the full counts then confirm it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sqlnb.core import limits, specs
from sqlnb.core.options import ColumnUse, Options, names_in
from sqlnb.core.specs import Column
from sqlnb.core.structure import Choice, Structure
from sqlnb.core.tally import Tally, pool
from sqlnb.engine.templates import render
from sqlnb.errors import DataError, OptionError
from sqlnb.features import kinds
from sqlnb.features.kinds import Decision
from sqlnb.features.profile import Profile, as_numbers, as_text, typed_profile
from sqlnb.features.sample import take_sample
from sqlnb.features.target import choose_target
from sqlnb.sources import Field, Source

DEFAULT_GROUP = "counts"  # the feature made of every number column whose kind is "multinomial"


class Survey:
    """The decision for each column of a source, open to revision until the counts agree."""

    def __init__(self, source: Source, target: str, options: Options, use: ColumnUse) -> None:
        self.source = source
        self.header = source.header
        self.options = options
        self.use = use
        label = self.header.find(target, "the target")
        weight = options.sample_weight
        roles = [label] + ([] if weight is None else [self.header.find(weight, "the weight")])
        self._asked: dict[str, dict[str, Any]] = {}
        self._groups: list[specs.Feature] = []
        self._fields = self._choose_fields(roles)
        limits.check_features(len(self._fields))

        read = [*roles, *self._fields.values()]
        self.sample, self.complete = take_sample(source, [field.name for field in read])
        self._revised = False
        self._raw = self._raw_profiles(read, weighted=weight is not None)
        self.target = choose_target(label, self._raw[label.name], self.header)
        self._decisions = {name: self._decide(name, self._raw[name]) for name in self._fields}
        limits.check_classes(
            label.name, self._raw[label.name].distinct, len(self.structure.features)
        )
        self._refuse_huge_columns()

    @property
    def structure(self) -> Structure:
        grouped = {name for group in self._groups for name in group.columns}
        decisions = self._decisions.items()
        features = [
            made.feature for name, made in decisions if made.feature and name not in grouped
        ]
        notes = [
            Choice(name, made.feature.kind if made.feature else None, made.reason)
            for name, made in decisions
            if name not in grouped
        ]
        notes += [
            Choice(g.name, g.kind, f"counts in {len(g.columns)} columns") for g in self._groups
        ]
        columns = tuple(made.column for made in self._decisions.values())
        every = Structure(self.target, columns, (), tuple(notes))
        return every.with_features([*features, *self._groups])

    def retry_as_text(self, column: Column) -> bool:
        """Categories that were all numbers in the sample may prove to be codes. Say if they can."""
        decision = self._decisions.get(column.name)
        if decision is None or not isinstance(decision.feature, specs.Categorical):
            return False
        if self._fields[column.name].family != "text":
            return False
        text = as_text(self._raw[column.name], self.header.missing(column.name), self.header.cells)
        self._decisions[column.name] = replace(decision, column=text.column)
        return True

    def revise(self, tally: Tally) -> bool:
        """Decide again where the counts show a whole column. Say if that calls for a new count."""
        if self.complete or self._revised:
            return False
        before = self.structure
        for name, rows in tally.counts.groupby("feature", sort=False):
            self._revise_categories(str(name), rows)
        for name in set(self._fields) - set(tally.counts["feature"].unique()):
            self._revise_categories(name, tally.counts[:0])
        for row in pool(tally.moments, ("feature",)).itertuples():
            # Only 0, 1, 2, ... in some order has this variance among distinct whole numbers.
            is_run = np.isclose(row.m2 / row.weight, (float(row.n) ** 2 - 1) / 12, rtol=1e-9)
            if is_run and not self._is_wanted(row.feature):
                self._decisions[row.feature] = Decision(
                    before.column[row.feature], None, "a row number"
                )
        self._revised, after = True, self.structure
        types = {(column.name, column.type) for column in before.columns}
        return not set(after.features) <= set(before.features) or any(
            (column.name, column.type) not in types for column in after.columns
        )

    def _revise_categories(self, name: str, counts: pd.DataFrame) -> None:
        decision = self._decisions.get(name)
        if decision is None or not isinstance(decision.feature, specs.Categorical):
            return
        if name in self._asked or decision.column.type == "boolean":
            return
        rows, weights = counts["n"].to_numpy(float), counts["weight"].to_numpy()
        whole = Profile.of(decision.column, counts["value"], rows, weights, True)
        if decision.column.type == "number":
            whole = as_numbers(whole, self.header.missing(name))
        elif self._fields[name].family == "text" and whole.distinct <= 100_000:
            typed = typed_profile(self._fields[name], whole, self.header)
            whole = replace(typed, column=decision.column) if typed.column.type == "text" else typed
        self._decisions[name] = self._infer(name, whole)

    def _decide(self, name: str, raw: Profile) -> Decision:
        field = self._fields[name]
        typed = typed_profile(field, raw, self.header)
        if name in self._asked:
            return kinds.grant(
                field, raw, typed, self._asked[name], self.options, self.use, self.header
            )
        return self._infer(name, typed)

    def _infer(self, name: str, profile: Profile) -> Decision:
        return kinds.infer(
            self._fields[name], profile, self.options, self.use, self._is_wanted(name)
        )

    def _is_wanted(self, name: str) -> bool:
        return self.options.features is not None or name in self._asked

    def _choose_fields(self, roles: list[Field]) -> dict[str, Field]:
        """The columns to consider, by the options features, kinds and exclude."""
        options, header = self.options, self.header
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
            names += [name for group in self._groups for name in group.columns]
        for role, field in zip(("target", "weight"), roles):
            if field.name in names or field.name in self._asked:
                raise OptionError(f'"{field.name}" is the {role}, so it cannot be a feature too.')
        excluded = {
            header.find(name, "named in exclude").name for name in names_in(options.exclude)
        }
        chosen = {name: header.find(name, "") for name in names if name not in excluded}
        for name in self._asked.keys() - chosen.keys():
            raise OptionError(
                f'"{name}" has a kind but is not among the features. Drop one of the two.'
            )
        if not chosen:
            raise DataError(f"There is no column to learn from in {header.description}.")
        return chosen

    def _note_kinds(self, asked: Mapping[str, Any]) -> set[str]:
        """Record each kind by its column. Returns the names that stand for groups of columns."""
        groups: dict[str, dict[str, Any]] = {}
        for name, given in asked.items():
            kind = kinds.parse_kind(name, given)
            if "columns" in kind:
                groups[name] = kind
                continue
            field = self.header.find(name, "given a kind")
            if kind["kind"] == "multinomial" and field.family != "list":
                groups.setdefault(DEFAULT_GROUP, kind | {"columns": []})["columns"].append(name)
            else:
                self._asked[field.name] = kind
        for name, kind in groups.items():
            members = [self.header.find(m, f'in "{name}"').name for m in names_in(kind["columns"])]
            if not members or (
                self.header.get(name) and self.header.find(name, "").name not in members
            ):
                raise OptionError(
                    f'The group "{name}" needs columns, and a name that no other has.'
                )
            self._asked |= {member: {"kind": "gaussian"} for member in members}  # read as numbers
            self._groups.append(kinds.count_columns(name, members, kind, self.options))
        return {name for name in groups if name in asked and "columns" in asked[name]}

    def _raw_profiles(self, fields: list[Field], weighted: bool) -> dict[str, Profile]:
        sql = render("features/peek.sql", source=self.sample.table, columns=fields)
        arrays = self.sample.arrays(sql)
        weights = np.ones(len(arrays[0]))
        if weighted:
            weights = np.asarray(pd.to_numeric(arrays[1], errors="coerce"), dtype=float)
        # A bad weight is kept here, and reported by the count.
        kept = pd.notna(arrays[0]) & (weights != 0)
        weights = np.where((weights > 0) & np.isfinite(weights), weights, 1)[kept]
        if self.complete and not kept.any():
            raise no_rows(self.source, fields[0].name, len(kept))
        ones = np.ones(len(weights))
        return {
            field.name: Profile.of(
                Column(field.name, "text"), array[kept], ones, weights, self.complete
            )
            for field, array in zip(fields, arrays)
        }

    def _refuse_huge_columns(self) -> None:
        """Categories that are mostly new in a sample may be millions, too many to count first."""
        suspects = [
            name
            for name, decision in self._decisions.items()
            if isinstance(decision.feature, specs.Categorical)
            and not self.complete
            and self._raw[name].distinct > 0.98 * self._raw[name].rows.sum() > 0
        ]
        if suspects:
            sql = render(
                "features/distinct.sql",
                self.source.dialect,
                source=self.source.table,
                names=suspects,
            )
            for name, roughly in zip(suspects, self.source.fetch(sql).iloc[0]):
                limits.check_values(name, int(roughly / 1.6))  # allowing for the estimate's error


def no_rows(source: Source, target: str, rows: int) -> DataError:
    where = source.header.description
    if not rows:
        return DataError(f"There are no rows in {where}. Check the source, and any filter on it.")
    return DataError(
        f'There are no rows to learn from in {where}: none has both a "{target}" and a weight '
        "above 0. Check the target."
    )
