"""What has no peer: latency, growth with size, and work under a memory limit.

python -m benchmarks.scale [PATTERN]
"""

import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

import sqlnb
from benchmarks import shapes
from sqlnb.present.formats import write_file


def seconds(work, runs: int = 1) -> float:
    """The median of some runs."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def limited() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={"memory_limit": "1GB"}).execute("set enable_progress_bar = false")


def fit_and_score(source, method: str = "naive", **options) -> str:
    con = limited()
    fit = seconds(lambda: sqlnb.fit(source, "y", con=con, method=method, **options))
    model = sqlnb.load(con=con)
    with tempfile.TemporaryDirectory() as folder:
        wanted = "columns('^(c0|x0|prediction|p_.*)$')"
        path = f"{folder}/out.parquet"
        score = seconds(lambda: write_file(model.predict(source).select(wanted), path))
    return f"fit {fit:.1f} s, score to Parquet {score:.1f} s"


def copies(times: int, **options) -> str:
    """The 5M-row mixed table, so many times over."""
    with tempfile.TemporaryDirectory() as folder:
        for number in range(times):
            shutil.copy(shapes.MIXED.path(), Path(folder, f"{number}.parquet"))
        return fit_and_score(f"{folder}/*.parquet", **options)


def latency() -> str:
    rows = pd.read_parquet(shapes.SMALL.path())
    model, row = sqlnb.fit(rows, "y", method="naive"), rows.iloc[0].to_dict()
    fit, one = (
        seconds(lambda: sqlnb.fit(rows, "y", method="naive"), 21),
        seconds(lambda: model.predict_one(row), 101),
    )
    tuned = seconds(lambda: sqlnb.fit(rows, "y", method="tuned"), 5)
    usage = seconds(
        lambda: subprocess.run([sys.executable, "-m", "sqlnb", "--help"], capture_output=True), 11
    )
    fits = f"fit {1e3 * fit:.0f} ms, tuned {1e3 * tuned:.0f} ms"
    return f"{fits}, one row {1e3 * one:.1f} ms, --help {usage:.2f} s"


def updates() -> str:
    batch = shapes.MILLION.path(100_000)
    model = sqlnb.fit(batch, "y", method="naive")
    times = [seconds(lambda: model.update(batch)) for _ in range(200)]
    first, last = 1e3 * np.median([times[:10], times[-10:]], axis=1)
    return f"the first ten {first:.0f} ms each, the last ten {last:.0f} ms"


def csv() -> str:
    con = limited()
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/rows.csv"
        con.read_parquet([shapes.MIXED.path()] * 2).to_csv(path)
        read = seconds(
            lambda: con.execute("select max(columns(*)) from read_csv($1)", [path]).fetchall(), 3
        )
        fit = seconds(lambda: sqlnb.fit(path, "y", con=con, replace=True, method="naive"), 3)
        size = Path(path).stat().st_size / 1e9
        return f"{size:.1f} GB: DuckDB reads it in {read:.1f} s, fit {fit:.1f} s"


def evaluations(method: str) -> str:
    """As multiples of the time to fetch the probabilities alone."""
    con = duckdb.connect().execute("set enable_progress_bar = false")
    model = sqlnb.fit(shapes.MIXED.path(), "y", con=con, method=method)
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/rows.parquet"
        rows = con.read_parquet(shapes.MIXED.path())
        rows.select("*, hash(x0) % 500000 as patient").to_parquet(path)
        works = [
            lambda: model.predict(path).select("columns('^p_')").fetchnumpy(),
            partial(model.evaluate, path),
            partial(model.evaluate, path, by="c1"),
            partial(model.evaluate, path, by="c1", group_by="patient"),
        ]
        # In turns, so that a slow spell of the machine falls on them all.
        predict, *others = np.median([list(map(seconds, works)) for _ in range(9)], axis=0)
    plain, by, grouped = others / predict
    times = f"{plain:.2f} times that, {by:.2f} with `by`, {grouped:.2f} with `group_by` too"
    return f"predict {predict:.2f} s; evaluate {times}"


def unseen(values: int) -> str:
    """From a frame, which has no dictionary to spare a lookup for each row."""
    con = limited()
    table = shapes.Shape("", 1_000_000, (values, 5), ("double",) * 2)
    sqlnb.fit(table.path(), "y", con=con, method="naive")
    known = pd.read_parquet(table.path())
    times = []
    for rows in (known, known.assign(c0=known["c0"] + "?")):
        con.register("given", rows)
        for query in (
            "from nb_model.predict('given')",
            "select unnest(nb_model.score(given)) from given",
        ):
            wanted = f"select sum(p_class_1) from ({query})"
            times.append(seconds(lambda sql=wanted: con.execute(sql).fetchall(), 3))
    said = "`predict` {:.2f} s and `score` {:.2f} s; if all are unseen, {:.2f} s and {:.2f} s"
    return said.format(*times)


def shape(rows: int, texts: int, numbers: int, many_values: int = 0, **more) -> str:
    table = shapes.plain("", rows, texts, numbers, **more)
    vocabularies = table.vocabularies + (many_values,) * bool(many_values)
    return fit_and_score(replace(table, vocabularies=vocabularies).path())


CHECKS = {
    "1,000 x 20 in pandas": (latency,),
    "10M x 20": (copies, 2),
    "100M x 20": (copies, 20),
    "100M x 20, tuned": (copies, 20, {"method": "tuned"}),
    "5M x 20, depth-8 tree": (copies, 1, {"method": "tree", "max_depth": 8}),
    "5M x 20, evaluated": (evaluations, "naive"),
    "5M x 20, tuned and evaluated": (evaluations, "tuned"),
    "1,000 x 300": (shape, 1000, 150, 150),
    "1,000 x 3,000": (shape, 1000, 1500, 1500),
    "3M rows, 100,000 values": (shape, 3_000_000, 2, 2, {"many_values": 100_000}),
    "3M rows, 950,000 values": (shape, 3_000_000, 2, 2, {"many_values": 950_000}),
    "1M rows, 1,900 values, by macro": (unseen, 1_900),
    "1M rows, 50,000 values, by macro": (unseen, 50_000),
    "50,000 x 4, 200 classes": (shape, 50_000, 2, 2, {"classes": 200}),
    "50,000 x 4, 2,000 classes": (shape, 50_000, 2, 2, {"classes": 2000}),
    "200 updates of 100,000 rows": (updates,),
    "CSV": (csv,),
}


def run(check, *arguments) -> str:
    warnings.simplefilter("ignore")
    options = arguments[-1] if arguments and isinstance(arguments[-1], dict) else {}
    said = check(*arguments[: len(arguments) - bool(options)], **options)
    return f"{said} | {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3:,.0f}"


def main(pattern: str = "") -> None:
    print("| check | result | peak MB |\n|---|---|--:|")
    for name, check in CHECKS.items():
        if re.search(pattern, name):
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                print(f"| {name} | {process.submit(run, *check).result()} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
