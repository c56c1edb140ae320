"""One cell of the speed table: a verb, by an interface, on a shape."""

import pickle
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

import sqlnb
import sqlnb.api
from benchmarks import peer
from benchmarks.shapes import Shape

OPTIONS = {
    "naive": {"method": "naive"},
    "tuned": {"method": "tuned"},
    "tree": {"method": "tree", "max_depth": 8},
    "forest": {"method": "forest"},
}


@dataclass(frozen=True)
class Cell:
    shape: Shape
    verb: str
    interface: str  # Parquet, table, pandas, CLI, macro, or score (the scalar macro)
    method: str = "naive"
    rows: int | None = None  # the rows that are scored, if not all

    @property
    def for_peer(self) -> "Cell":
        """The peer's fastest source is Parquet, which also stands against a table and the macro."""
        interface = self.interface if self.interface in ("pandas", "CLI") else "Parquet"
        return Cell(self.shape, self.verb, interface, self.method, self.rows)


def timed(side: str, cell: Cell) -> tuple[float, float]:
    """The best seconds of a few runs (the first pays for fresh memory), and the peak MB."""
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        run = (_ours if side == "sqlnb" else _theirs)(cell, Path(folder))
        times: list[float] = []
        while len(times) < 5 and sum(times[1:]) < 1.5 and sum(times) < 25:
            start = time.perf_counter()
            child_peak = run()
            times.append(time.perf_counter() - start)
    peak = (
        child_peak
        if cell.interface == "CLI"
        else resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    )
    return min(times), peak / (1e6 if sys.platform == "darwin" else 1e3)


# A process inherits its parent's peak, so a command is started by a small one of its own.
_LAUNCHER = (
    "import os, sys; _, failed, used = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], "
    "os.environ), 0);"
    "print(used.ru_maxrss); sys.exit(bool(failed))"
)


def _process(*arguments: Any) -> int:
    command = [sys.executable, "-S", "-c", _LAUNCHER, sys.executable, *map(str, arguments)]
    return int(subprocess.run(command, capture_output=True, check=True).stdout.split()[-1])


def _ours(cell: Cell, folder: Path) -> Callable[[], Any]:
    source: Any = cell.shape.path(cell.rows)
    options, verb, database = OPTIONS[cell.method], cell.verb, folder / "models.duckdb"
    con = duckdb.connect(database if cell.interface in ("CLI", "table") else ":memory:")
    con.execute("set enable_progress_bar = false")
    if cell.method != "naive":
        con.execute("set memory_limit = '1GB'")
    if verb not in ("fit", "cv"):
        model = sqlnb.fit(cell.shape.path(), "y", con=con, **options)
    if cell.interface == "CLI":
        con.close()
        output = ["-o", folder / "out.parquet"]
        flags = {
            "fit": ["--target", "y", "--method", cell.method, "--replace"],
            "cv": ["--target", "y", "--method", cell.method],
            "predict": output,
            "explain": [*output, "--top", 3],
        }
        return partial(
            _process, "-m", "sqlnb", verb, source, "--db", database, *flags.get(verb, [])
        )
    if cell.interface == "table":
        con.execute("create table t as from read_parquet($1); ", [source]).execute("checkpoint")
        source = "t"
    elif cell.interface == "pandas":
        source = pd.read_parquet(source)
        if cell.rows == 1:
            return partial(model.predict_one, source.iloc[0].to_dict())
    wanted = {"predict": "columns('^p_')", "explain": "evidence"}.get(verb, "*")
    if cell.interface == "score":
        query = f"select {wanted} from (select unnest(nb_model.score(r)) from '{source}' as r)"
        return lambda: con.execute(query).fetchnumpy()
    if cell.interface == "macro":
        query = (
            f"select {wanted} from nb_model.{verb}('{source}'{', top := 3' * (verb == 'explain')})"
        )
        return lambda: con.execute(query).fetchnumpy()
    return {
        "fit": lambda: sqlnb.fit(source, "y", con=con, replace=True, **options),
        "predict": lambda: model.predict(source).select(wanted).fetchnumpy(),
        "explain": lambda: model.explain(source, top=3).select(wanted).fetchnumpy(),
        "evaluate": lambda: model.evaluate(source),
        "cv": lambda: sqlnb.cross_validate(source, "y", con=con, method="naive"),
        "drift": lambda: model.drift(source),
        "update": lambda: model.update(source),
    }[verb]


def _theirs(cell: Cell, folder: Path) -> Callable[[], Any]:
    source: Any = cell.shape.path(cell.rows)
    estimator = {
        "naive": None,
        "tuned": LGBMClassifier(verbose=-1),
        "tree": DecisionTreeClassifier(max_depth=8),
        "forest": RandomForestClassifier(n_jobs=-1),
    }[cell.method]
    model = [] if cell.verb in ("fit", "cv") else [peer.fit(cell.shape.path(), estimator)]
    if cell.interface == "CLI":
        (folder / "model").write_bytes(pickle.dumps(model[0] if model else estimator))
        return partial(
            _process,
            "-m",
            "benchmarks.peer",
            cell.verb,
            source,
            folder / "model",
            folder / "out.parquet",
        )
    if cell.interface == "pandas":
        source = pd.read_parquet(source)
    return partial(
        getattr(peer, cell.verb), source, *([estimator] if cell.verb == "fit" else model)
    )
