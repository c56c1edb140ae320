"""Choosing a structure: a sample guides the choice, and the whole source then confirms it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from sqlnb.core import limits, specs
from sqlnb.core.options import ColumnUse, Options
from sqlnb.core.specs import Column, Feature
from sqlnb.core.structure import Choice, Structure
from sqlnb.core.tally import Tally, pool
from sqlnb.engine.templates import render
from sqlnb.errors import DataError, OptionError
from sqlnb.features import kinds
from sqlnb.features.column_types import has_long_numbers, typed_profile, unit_rewrites
from sqlnb.features.kinds import Proposal
from sqlnb.features.profile import Profile
from sqlnb.features.requested import as_requested
from sqlnb.features.sample import take_sample
from sqlnb.features.selection import Selection
from sqlnb.features.sizes import ESTIMATE_ERROR, rough_distinct
from sqlnb.features.target import choose_target, has_label
from sqlnb.sources import Field, Source

_BAG_OPTIONS = ("tokens", "ngrams", "min_count", "complement")


class Survey:
    """The proposal for each column of a source, open to revision until the counts agree.

    With `exact_labels`, text in the target is neither cleaned nor ever taken for missing.
    """

    def __init__(
        self,
        source: Source,
        target: str,
        options: Options,
        use: ColumnUse,
        *,
        exact_labels: bool = False,
    ) -> None:
        self.source = source
        self.header = source.header
        self.options = options
        self.use = use
        self._label = self.header.find(target, "the target")
        roles = [self._label]
        if options.sample_weight is not None:
            roles.append(self.header.find(options.sample_weight, "the weight"))
        self._selection = Selection(self.header, roles, options)
        self._fields = self._selection.fields
        limits.check_features(len(self._fields))

        fields = [*roles, *self._fields.values()]
        self.sample, self.complete = take_sample(source, [field.name for field in fields])
        self.confirmed = self.complete  # whether the whole source has had its say
        arrays = self._columns(fields)
        labels = Profile.raw(self._label.name, arrays[0], np.ones(len(arrays[0])), self.complete)
        self.target = choose_target(self._label, labels, self.header)
        if exact_labels and self._label.family == "text":
            self.target = replace(self.target, column=Column(self._label.name, "text"))
        self._raw = self._raw_profiles(fields, arrays)
        self._profiles: dict[str, Profile] = {}
        self._proposals = {name: self._propose(name) for name in self._fields}
        self._keep_false_identifiers()
        limits.check_classes(self._label.name, labels.distinct, len(self.structure.features))
        self._refuse_idle_options()
        for column in (*self.structure.columns, self.target.column):
            if column.type == "text":
                limits.check_texts(column.name, self._raw[column.name].values)

    @property
    def structure(self) -> Structure:
        groups = self._selection.groups
        grouped = {name for group in groups for name in group.columns}
        own = {name: made for name, made in self._proposals.items() if name not in grouped}
        notes = [
            Choice(name, made.feature.kind if made.feature else None, made.reason)
            for name, made in own.items()
        ]
        notes += [Choice(g.name, g.kind, f"counts in {len(g.columns)} columns") for g in groups]
        columns = tuple(self._with_unit(made.column) for made in self._proposals.values())
        features = [made.feature for made in own.values() if made.feature]
        return Structure(self.target, columns, (), tuple(notes)).with_features([*features, *groups])

    def doubts(self) -> Structure:
        """The features whose counts over the whole source might overturn a proposal."""
        features: list[Feature] = []
        for name, profile in self._profiles.items():
            proposal = self._proposals[name]
            if isinstance(proposal.feature, specs.Categorical):
                is_few = profile.column.type == "number" and profile.is_few
                features += [proposal.feature] * (is_few or profile.distinct < 2)
            elif proposal.feature and self._may_number_the_rows(profile):
                features.append(specs.Numeric(name, name))
        return self.structure.with_features(features)

    def revise(self, counted: Structure, tally: Tally) -> bool:
        """Propose again where the counts show a whole column. Say if that calls for a new count."""
        before = self.structure
        rows = tally.classes["n"].sum()
        counts = dict(iter(tally.counts.groupby("feature", sort=False)))
        for feature in counted.features:
            if isinstance(feature, specs.Categorical) and feature.name in self._profiles:
                self._revise_categories(feature, counts.get(feature.name, tally.counts[:0]), rows)
        for row in pool(tally.moments, ("feature",)).itertuples():
            # Only 0, 1, 2, ... in some order has this variance among distinct whole numbers.
            is_run = np.isclose(row.m2 / row.weight, (float(row.n) ** 2 - 1) / 12, rtol=1e-9)
            if is_run and not self._selection.is_wanted(row.feature):
                column = self._proposals[row.feature].column
                self._proposals[row.feature] = Proposal(column, None, kinds.ROW_NUMBER)
        self.confirmed = True
        after = self.structure
        is_subset = set(after.features) <= set(before.features)
        return not (is_subset and set(after.columns) <= set(before.columns))

    def admit(self, column: Column, value: str) -> bool:
        """Propose again, knowing of a value that the sample hid. Say if the column now reads it."""
        name = column.name
        if name not in self._raw or self.header.find(name, "").family != "text":
            return False
        self._raw[name] = self._raw[name].including(value)
        if name == self._label.name:
            self.target = choose_target(self._label, self._raw[name], self.header)
            return self.target.column != column
        self._proposals[name] = self._propose(name)
        return self._with_unit(self._proposals[name].column) != column

    def _with_unit(self, column: Column) -> Column:
        """Other sources, and the macros, may still have the unit that a file's reader took off."""
        if column.type != "number" or column.name not in self.header.units:
            return column
        return replace(column, rewrites=unit_rewrites(self.header.units[column.name]))

    def _propose(self, name: str) -> Proposal:
        field = self._fields[name]
        raw = self._raw[name]
        marks = self.header.missing(name)
        if asked := self._selection.asked.get(name):
            return as_requested(field, raw, marks, asked, self.options, self.use)
        self._profiles[name] = typed_profile(field, raw, marks)
        return self._infer(name, self._selection.is_wanted(name))

    def _infer(self, name: str, wanted: bool) -> Proposal:
        return kinds.infer(self._fields[name], self._profiles[name], self.options, self.use, wanted)

    def _revise_categories(
        self, feature: specs.Categorical, counts: pd.DataFrame, all_rows: float
    ) -> None:
        name = feature.name
        sampled = self._profiles[feature.name]
        if feature.missing_is_value:
            counts = counts[counts["value"] != specs.MISSING]
        rows, weights = counts["n"].to_numpy(float), counts["weight"].to_numpy()
        whole = Profile.of(sampled.column, counts["value"].array, rows, weights, True)
        whole = replace(whole, missing_rows=all_rows - rows.sum())
        if sampled.column.type != "text" or sampled.distinct <= 1000:  # or else it is plainly text
            as_written = replace(self._fields[name], family="text")
            typed = typed_profile(as_written, whole, self.header.missing(name))
            is_settled = typed.column.type == sampled.column.type and sampled.distinct > 1
            whole = replace(typed, column=sampled.column) if is_settled else typed
        self._profiles[name] = whole
        self._proposals[name] = self._infer(name, self._selection.is_wanted(name))

    def _may_number_the_rows(self, profile: Profile) -> bool:
        """Whether a sample's numbers are whole, all differ, and span no more than the rows."""
        if profile.column.type != "number" or profile.distinct < max(profile.rows.sum(), 2):
            return False
        return profile.whole and np.ptp(profile.values) < self.source.size

    def _keep_false_identifiers(self) -> None:
        """A small sample of a wide table may show no repeats of values that often recur."""
        reasons = (kinds.ALL_DIFFER, kinds.MOST_DIFFER)
        suspects = [
            name
            for name, proposal in self._proposals.items()
            if proposal.reason in reasons and not self.complete
            # A sample of n rows from k values has about n * n / 2k repeats.
            if self._profiles[name].rows.sum() ** 2 / (2 * limits.VALUES) < 20
        ]
        for name, (values, rows) in rough_distinct(self.source, suspects).items():
            if values * ESTIMATE_ERROR < min(0.95 * rows, limits.VALUES):
                self._proposals[name] = self._infer(name, wanted=True)

    def _refuse_idle_options(self) -> None:
        features = self.structure.features
        for option in filter(self.options.changes, _BAG_OPTIONS):
            if not any(hasattr(feature, option) for feature in features):
                needed = "text" if option in ("tokens", "ngrams") else "text or a multinomial"
                raise OptionError(
                    f"{option} has no effect, since no feature is {needed}. Leave it out, or "
                    'give a column its kind, as in kinds={"note": "text"}.'
                )

    def _raw_profiles(self, fields: list[Field], arrays: list[np.ndarray]) -> dict[str, Profile]:
        """The sample's labelled rows. `fields` begin with the target and any weight."""
        weights = np.ones(len(arrays[0]))
        if self.options.sample_weight is not None:
            weights = np.asarray(pd.to_numeric(arrays[1], errors="coerce"), dtype=float)
        # A bad weight is kept here, and reported by the count.
        kept = has_label(self.target, arrays[0]) & (weights != 0)
        weights = np.where((weights > 0) & np.isfinite(weights), weights, 1)[kept]
        if self.complete and not kept.any():
            raise no_rows(self.source, self.target.name, len(kept))
        return {
            field.name: Profile.raw(field.name, array[kept], weights, self.complete)
            for field, array in zip(fields, arrays)
        }

    def _columns(self, fields: list[Field]) -> list[np.ndarray]:
        """The sample as doubles or as text. Exact numbers that a double would blur are text."""

        def fetch(as_numbers: set[str]) -> list[np.ndarray]:
            sql = render(
                "features/profile.sql",
                source=self.sample.table,
                fields=fields,
                as_numbers=as_numbers,
                text_column=Column("", "text", cleaned=True),
            )
            return self.sample.arrays(sql)

        numeric = {f.name for f in fields if f.family in ("integer", "fraction", "boolean")}
        arrays = fetch(numeric)
        long = {
            field.name
            for field, values in zip(fields, arrays)
            if field.name in numeric and field.sql_type not in ("DOUBLE", "FLOAT")
            if has_long_numbers(values)
        }
        return fetch(numeric - long) if long else arrays


def no_rows(source: Source, target: str, rows: int) -> DataError:
    where = source.header.description
    if not rows:
        return DataError(f"There are no rows in {where}. Check the source, and any filter on it.")
    return DataError(
        f'There are no rows to learn from in {where}: none has both a "{target}" and a weight '
        "above 0. Check the target."
    )
