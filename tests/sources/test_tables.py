"""Tables in the user's own database."""

import duckdb

from sqlnb.sources import Header
from sqlnb.sources.catalog import find_table


def test_a_large_table_is_sampled_from_all_over_it():
    con = duckdb.connect().execute("create table t as from range(3000000) t(n)")
    sample, is_complete = find_table(con, "t", Header(())).sample(10_000, ["n"])
    tenths = sample.relation.aggregate("count(*)", "n // 300000").fetchall()
    assert not is_complete and len(tenths) == 10
    assert all(800 < rows < 1_200 for (rows,) in tenths)
