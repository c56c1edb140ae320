import gc
import subprocess
import sys

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import sqlnb
from sqlnb.score import sums
from tests.helpers import EVERY_KIND, assert_close, mixed

MODELS = {
    "naive": {"kinds": EVERY_KIND},
    "with zeros": {"kinds": EVERY_KIND, "alpha": 0},
    "one against the rest": {"kinds": EVERY_KIND, "one_vs_all": True},
    "tuned": {"method": "tuned", "exclude": ["tags"]},
}


@pytest.fixture
def parts(monkeypatch):
    """The parts that have been summed."""
    found, split = [], sums._parts
    monkeypatch.setattr(sums, "FEWEST_TERMS", 2)
    monkeypatch.setattr(sums, "TERMS_PER_QUERY", 3)
    monkeypatch.setattr(sums, "_parts", lambda card: found.extend(split(card)) or split(card))
    return found


@pytest.mark.parametrize("classes", [2, 7])
@pytest.mark.parametrize("name", MODELS)
def test_a_small_frame_scores_as_the_same_rows_in_a_table_do(con, parts, name, classes):
    model = sqlnb.fit(mixed(0, 400, classes), "y", con=con, **MODELS[name])
    rows = mixed(1, 3_000, classes).set_axis([0, 1, 1] * 1_000)
    con.from_df(rows).to_table("t")
    for options in ({}, {"log_scores": True, "top_k": 2, "priors": "uniform", "prefix": "nb_"}):
        found, wanted = (model.predict(source, **options).df() for source in (rows, "t"))
        pd.testing.assert_frame_equal(found, wanted, rtol=1e-9, atol=1e-12)
    assert len(parts) >= 4


@pytest.mark.parametrize("make", [pd.DataFrame, pa.Table.from_pandas, pl.from_pandas])
def test_the_result_outlives_its_frame_and_leaves_a_transaction_open(con, parts, make):
    rows = mixed().drop(columns="tags")
    model = sqlnb.fit(rows, "y", con=con, method="naive")
    con.from_df(rows).to_table("t")
    con.execute("begin; create table mine (x integer)")
    scored = model.predict(make(rows.copy())).select("p_k0")
    gc.collect()
    assert parts
    assert_close(scored.df(), model.predict("t").df()[["p_k0"]])
    con.execute("from mine; rollback")


def test_a_thread_can_fit_and_predict_after_the_main_one_has_ended():
    program = """if True:
        import threading, numpy as np, pandas as pd, sqlnb.api
        def work():
            threading.main_thread().join()
            rows = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 9))).assign(y=[0, 1] * 25)
            print(len(sqlnb.fit(rows, "y", method="naive").predict(rows).df()))
        threading.Thread(target=work).start()
    """
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "50\n", done.stderr
