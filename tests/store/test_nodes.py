import numpy as np
import pandas as pd
import pytest

import sqlnb
from tests.helpers import HOSTILE, assert_close, shares, simple


def awkward(rows=200):
    """Columns whose being missing tells the class, and hostile categories."""
    frame = simple(rows=rows, classes=3).replace({"red": HOSTILE[6], "grey": "NULL"})
    return frame.assign(
        gone=np.where(frame["y"] == "k0", np.nan, frame.index % 3 + 0.5),
        absent=np.where(frame["y"] == "k1", None, frame["colour"].fillna("")),
    )


def test_trees_are_read_back_from_the_one_copy_of_their_splits(con):
    model = sqlnb.fit(awkward(), "y", method="forest", n_trees=8, con=con)
    trees = model.snapshot.structure.features
    assert {1e100, ()} <= {split.test for tree in trees for split in tree.splits}
    assert sqlnb.load(con=con).snapshot.structure.features == trees
    in_json = "select distinct specification ->> 'splits' from nb_model.features"
    assert con.sql(in_json).fetchall() == [("[]",)]


def test_the_table_reads_as_the_tree(con):
    rows = pd.DataFrame({"age": [20.5, 30.5, 60.5, 70.5, None], "y": list("AABBB")})
    sqlnb.fit(rows, "y", method="tree", con=con)
    assert con.sql("from nb_model.nodes order by node").fetchall() == [
        ("tree 1", 1, "age", 45.5, None, False, True, 2, 3, None),
        ("tree 1", 2, *[None] * 7, "leaf 1"),
        ("tree 1", 3, *[None] * 7, "leaf 2"),
    ]


def test_editing_a_node_changes_the_join_and_a_loaded_model_alike(con):
    con.from_df(awkward()).create("t")
    join = sqlnb.fit("t", "y", method="forest", n_trees=3, con=con).to_sql("t", inline=False)
    for edit in ("below = below + 1", "yes = no, no = yes", "among = ['blue']"):
        before = shares(con.sql(join))
        only = "column_name = 'colour'" if "among" in edit else "true"
        con.execute(f"update nb_model.nodes set {edit} where {only}")
        assert np.abs(shares(con.sql(join)) - before).max() > 0.01
        assert_close(shares(sqlnb.load(con=con).predict("t")), shares(con.sql(join)))


@pytest.mark.parametrize(
    "damage",
    [
        "update nb_model.nodes set yes = 1 where node = 2",
        "update nb_model.nodes set value = 'leaf 1' where value is not null",
        "delete from nb_model.nodes where node = 3",
        "delete from nb_model.nodes",
    ],
)
def test_nodes_that_are_no_tree_are_refused(con, damage):
    sqlnb.fit(simple(), "y", method="tree", max_depth=2, con=con)
    con.execute(damage)
    with pytest.raises(sqlnb.ModelError, match="damaged"):
        sqlnb.load(con=con)
