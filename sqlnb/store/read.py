"""From a model's tables to its scorecard: the reverse of tables.py."""

import json
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection as Connection

from sqlnb.core.decision import Decision
from sqlnb.core.scorecard import LOG_ZERO, Density, Scorecard, Table, in_order
from sqlnb.core.snapshot import Snapshot
from sqlnb.core.specs import Numeric, Tree
from sqlnb.core.tally import CLASSES, MOMENTS, Tally, dense, pool
from sqlnb.engine.database import frame_of, long_frame
from sqlnb.engine.execute import plan
from sqlnb.engine.templates import Sql, macros
from sqlnb.features.distributions import distributions_of
from sqlnb.methods import estimate
from sqlnb.store.encoding import decode
from sqlnb.store.nodes import with_splits


class Reader:
    """Use it within a transaction, so that every table is from one moment."""

    def __init__(self, con: Connection, schema: Sql) -> None:
        self._con = con
        self._schema = schema
        self._sql = macros("store/statements.sql")
        self.info = self._table("info").iloc[0]
        self._classes = self._table("classes").sort_values("position", ignore_index=True)

    def snapshot(self) -> Snapshot:
        specifications = self._table("features").sort_values("position")["specification"]
        features = tuple(map(decode, specifications))
        has_trees = any(isinstance(feature, Tree) for feature in features)
        if has_trees and self.info["format_version"] > 1:  # before, the specifications had splits
            features = with_splits(features, self._table("nodes"))
        structure = replace(decode(self.info["structure"]), features=features)
        classes = self._classes.assign(**{"class": self._classes["label_text"]})
        moments = pool(self._labelled("moments")[MOMENTS])
        tally = Tally(classes[CLASSES], self._labelled("counts"), moments)
        outputs = dict(zip(classes["class"], classes["output_column"]))
        return Snapshot(structure, decode(self.info["settings"]), tally, outputs, self._decision())

    def _decision(self) -> Decision:
        stored = self.info.reindex(["positive", "threshold", "costs"]).dropna().to_dict()
        return Decision(**stored | {"costs": json.loads(stored.get("costs", "null"))})

    def card(self) -> Scorecard:
        snapshot = self.snapshot()
        if self.info["format_version"] == 1:  # which kept only the counts
            return estimate(snapshot)
        terms: list[Table | Density] = [*self._tables(snapshot), *self._densities(snapshot)]
        card = replace(
            Scorecard.of_priors(snapshot),
            link=self.info["link"],
            terms=in_order(terms, snapshot.structure.features),
            priors=self._classes["prior"].to_numpy(),
            weights=dict(self._table("features")[["feature", "weight"]].to_numpy()),
        )
        intercepts = _finite(self._classes["intercept"])
        is_possible = np.abs(intercepts) < -LOG_ZERO
        offsets = np.where(is_possible, intercepts - card.intercepts, self._classes["adjustment"])
        return replace(card, offsets=offsets)

    def _tables(self, snapshot: Snapshot) -> Iterator[Table]:
        features = [f for f in snapshot.structure.features if not isinstance(f, Numeric)]
        rows = self._labelled("log_probabilities")
        rows["weight"] = _finite(rows["score"])
        is_unseen = rows["value"].isna()
        unseen = dict(rows[is_unseen].set_index(["feature", "class"])["weight"])
        for feature, table in zip(
            features, dense(rows[~is_unseen], features, snapshot.classes).values()
        ):
            last = [unseen.get((feature.name, label), 0.0) for label in snapshot.classes]
            yield Table(feature, table.values, np.vstack([table.weights, last]))

    def _densities(self, snapshot: Snapshot) -> Iterator[Density]:
        features = {f.name: f for f in snapshot.structure.features if isinstance(f, Numeric)}
        if not features:
            return
        sql = self._sql.density_rows(self._schema, distributions_of(features.values()))
        rows = frame_of(self._con, sql)
        rows["position"] = pd.Index(snapshot.classes).get_indexer(rows["class"])
        rows = rows.sort_values(["weight", "position"], ascending=[False, True])
        columns = [rows[name].to_numpy() for name in ("mean", "variance", "parameters")]
        for (name, weight), own in rows.groupby(["feature", "weight"], sort=False).indices.items():
            if len(own) != len(snapshot.classes):
                raise ValueError(f'"{name}" lacks the parameters of some class')
            yield Density.of_rows(
                features[name], *(column[own] for column in columns), weight=weight
            )

    def _table(self, name: str) -> pd.DataFrame:
        return frame_of(self._con, self._sql.everything(self._schema, name))

    def _labelled(self, name: str) -> pd.DataFrame:
        return long_frame(plan(self._con, self._sql.labelled(self._schema, name)))


def _finite(scores: pd.Series) -> np.ndarray:
    return np.nan_to_num(scores.to_numpy(float), neginf=LOG_ZERO, posinf=-LOG_ZERO)
