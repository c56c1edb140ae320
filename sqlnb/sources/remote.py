"""What the engines other than DuckDB have in common."""

from collections.abc import Sequence
from dataclasses import replace

from sqlnb.engine.database import scratch
from sqlnb.engine.execute import materialize
from sqlnb.engine.templates import macros
from sqlnb.sources.base import Source
from sqlnb.sources.relation import RelationSource


class RemoteSource(Source):
    def sample(
        self, rows: int, names: Sequence[str], *, glance: bool = False
    ) -> tuple[RelationSource, bool]:
        columns = tuple(self.header.find(name, "") for name in dict.fromkeys(names))
        is_whole = self.is_taken_whole(rows)
        share = 2.0 if is_whole else rows / self.size
        sent = self.fetch(
            macros("sources/remote_sample.sql", self.dialect).send(self.table, columns, share)
        )
        con = scratch()
        texts = RelationSource(con.from_df(sent), self.header, con)
        typed = texts.lazy(macros("sources/remote_sample.sql").receive(texts.table, columns))
        local = RelationSource(materialize(typed), self.header, con)
        local.header = replace(self.header, fields=columns)  # a date is still known as one
        return local, is_whole
