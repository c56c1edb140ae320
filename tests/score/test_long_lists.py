"""Models whose vocabularies, classes or columns are too many to write into each expression."""

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset
import pytest

import sqlnb
from sqlnb.features import enums
from sqlnb.score import lookups
from tests.helpers import assert_close, shares

KINDS = {"code": "categorical", "name": "categorical", "other": "categorical", "note": "text"}


def drawn(rows, seed, values=3_000):
    random = np.random.default_rng(seed)
    y = random.integers(0, 4, rows)

    def codes():
        return (random.integers(0, values, rows) + y * (random.random(rows) < 0.5)) % values

    return pd.DataFrame({
        "id": np.arange(rows),
        "code": codes() * 1.5 - 30,
        "name": [f"é {code}" for code in codes()],
        "other": [f"É {code}" if code % 2 else f"é {code + 1}" for code in codes()],
        "note": [f"w{a} w{b}, w{a}" for a, b in zip(codes(), codes())],
        "y": y,
    })  # fmt: skip


def fitted(con=None, **options):
    return sqlnb.fit(
        drawn(12_000, 0), "y", con=con, method="naive", kinds=KINDS, exclude="id", **options
    )


@pytest.mark.parametrize("unseen", ["ignore", "smooth"])
@pytest.mark.parametrize("room", [lookups.MOST_CONSTANTS, 65_000], ids=["held", "partly joined"])
def test_long_vocabularies_score_as_the_reference_does(unseen, room, monkeypatch):
    monkeypatch.setattr(lookups, "MOST_CONSTANTS", room)
    con = duckdb.connect()
    model, rows = fitted(con, unseen=unseen), drawn(300, 1, values=3_500)
    rows.loc[::7, ["code", "name", "note"]] = None
    rows.loc[1::7, "name"] = " " + rows["name"].str.replace("é ", "e\u0301\u00a0")
    rows.loc[2::7, "code"] = -0.0
    assert model.verify(rows).ok
    explained = model.explain(rows).df().groupby("row")["evidence"].sum()
    second, best = np.sort(shares(model.predict(rows)), axis=1)[:, -2:].T
    assert_close(explained, np.log(best / second))


@pytest.mark.parametrize("values", [500, 3_000])
@pytest.mark.parametrize("bits", [enums.BITS_PER_MEMBER, 1], ids=["filtered", "let through"])
@pytest.mark.parametrize("early", [enums.LONGEST_EARLY, 0], ids=["early", "late"])
def test_score_finds_known_text_and_only_that(values, bits, early, monkeypatch):
    monkeypatch.setattr(enums, "BITS_PER_MEMBER", bits)
    monkeypatch.setattr(enums, "LONGEST_EARLY", early)
    model = sqlnb.fit(drawn(12_000, 0, values), "y", method="naive", kinds=KINDS, exclude="id")
    rows = drawn(200, 1, 2 * values)
    rows.loc[::7, ["name", "note"]] = None
    rows.loc[1::7, "other"] += " "
    model.con.from_df(rows).create("t")
    assert model.verify(rows).ok
    model.con.execute("set default_collation = 'nocase'")
    found = model.con.sql("select unnest(nb_model.score(t)) from t")
    assert_close(shares(found), shares(model.predict(rows)))


@pytest.mark.parametrize("collation", ["nocase", "noaccent"])
def test_long_vocabularies_ignore_the_collation_of_the_session(collation):
    rows = drawn(12_000, 0)
    rows["note"] = rows["note"].str.replace("w", "é")
    model = sqlnb.fit(rows, "y", method="naive", kinds=KINDS, exclude="id")
    expected = shares(model.predict(rows[:300]))
    model.con.execute(f"set default_collation = '{collation}'")
    assert_close(shares(model.predict(rows[:300])), expected)


@pytest.mark.parametrize("source", ["arrow", "dataset", "filtered", "files"])
def test_rows_keep_their_order_whatever_duckdb_expects_of_their_number(source, tmp_path):
    con = duckdb.connect(config={"threads": 4})
    model, frame = fitted(con), drawn(2_000, 1)
    frame = pd.concat([frame] * 130, ignore_index=True).assign(id=lambda rows: rows.index)
    table = pa.Table.from_batches(pa.Table.from_pandas(frame).to_batches(10_000))
    con.from_arrow(table).create("t")
    for number, (start, end) in enumerate([(0, 1), (1, 200_000), (200_000, None)]):
        frame[start:end].to_parquet(tmp_path / f"{number}.parquet", row_group_size=10_000)
    always = " and ".join(f"(id * 0 + {n})::varchar = '{n}'" for n in range(12))
    rows = {
        "arrow": table,
        "dataset": pyarrow.dataset.dataset(table),
        "filtered": f"select * from t where {always}",
        "files": f"{tmp_path}/*.parquet",
    }[source]
    found = model.predict(rows).select("id, p_0").fetchnumpy()
    assert np.array_equal(found["id"], frame["id"])
    assert_close(found["p_0"], np.tile(shares(model.predict(frame[:2_000]))[:, 0], 130))
    assert np.array_equal(model.predict(rows).select("id").fetchnumpy()["id"], frame["id"])
    if not isinstance(rows, str):
        con.register("given", rows)
    by_macro = "select id, p_0 from nb_model.predict($1)"
    found = con.execute(by_macro, [rows if isinstance(rows, str) else "given"]).fetchnumpy()
    assert np.array_equal(found["id"], frame["id"])


def test_a_query_with_many_helpers_returns_every_input_column():
    random = np.random.default_rng(0)
    names = ["_", "__", "__n", "__nb", "__nbx", "_nb_a", "a__nb_", "two\nlines"]
    rows = pd.DataFrame(random.normal(size=(600, 60))).add_prefix("x")
    rows = rows.assign(**dict.fromkeys(names, 1), y=np.arange(600) % 30)
    model = sqlnb.fit(rows, "y", method="naive")
    model.con.from_df(rows).create("t")
    for scored in (model.predict("t"), model.con.sql("from nb_model.predict('t')")):
        assert scored.columns[: rows.shape[1] + 1] == [*rows, "prediction"]
        assert len(scored.columns) == rows.shape[1] + 32
