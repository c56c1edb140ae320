"""sqlnb against scikit-learn and LightGBM: each verb by each interface, as ratios from one run.

    python -m benchmarks.speed [--quick] [--seed N] [PATTERN]

PATTERN is a regular expression that chooses rows, such as "5M.*fit".
"""

import argparse
import os
import re
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context
from statistics import geometric_mean

from benchmarks import shapes
from benchmarks.cells import Cell, timed

INTERFACES = ("Parquet", "table", "pandas", "CLI", "macro", "score")
VERBS = ("fit", "predict", "explain", "evaluate", "cv", "update", "drift")
IN_SQL = {"macro": ("predict", "explain", "evaluate"), "score": ("predict",)}
PUBLISHED_SEED = 4  # the code was tuned on seeds 1 to 3


def cells(shape, verbs=VERBS[:2], interfaces=("Parquet",), **more) -> list[Cell]:
    return [
        Cell(shape, verb, how, **more)
        for verb in verbs
        for how in interfaces
        if verb in IN_SQL.get(how, VERBS)
    ]


def plan(quick: bool, seed: int) -> list[Cell]:
    """The rows of the table."""
    headline = [*cells(shapes.MIXED), *cells(shapes.MIXED, method="tuned")]
    if quick:
        return headline
    real = shapes.REAL if "SQLNB_DATA" in os.environ else []
    return [
        *(
            cell
            for shape in shapes.drawn(seed)
            for cell in cells(shape, interfaces=("Parquet", "macro"))
        ),
        *headline,
        *cells(shapes.MIXED, ["predict"], ["macro", "score"]),
        *cells(shapes.MIXED, ["evaluate"]),
        *cells(shapes.MILLION, VERBS, INTERFACES),
        *cells(shapes.MILLION, interfaces=INTERFACES, method="tuned"),
        *(cell for shape in (shapes.MESSAGES, shapes.WIDE, *real) for cell in cells(shape)),
        *cells(shapes.SMALL, VERBS),
        *cells(shapes.SMALL, ["predict"], ["pandas"], rows=1),
        *cells(shapes.MIXED, ["fit"], method="tree"),
        *cells(shapes.plain("5,000 x 20", 5_000), method="forest"),
    ]


@cache
def measure(side: str, cell: Cell) -> tuple[float, float]:
    context = get_context("forkserver")
    context.set_forkserver_preload(["benchmarks.cells"])
    with ProcessPoolExecutor(1, context) as process:
        return process.submit(timed, side, cell).result()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--quick", action="store_true", help="the headline rows only")
    parser.add_argument("--seed", type=int, default=PUBLISHED_SEED, help="draws the shapes")
    parser.add_argument("pattern", nargs="?", default="")
    arguments = parser.parse_args()
    if "SQLNB_DATA" not in os.environ:
        print("Skipping the real tables: SQLNB_DATA is not set.\n")
    print(
        "| table | verb | by | sqlnb, s | peer, s | ratio | sqlnb, MB | peer, MB "
        "|\n|---|---|---|--:|--:|--:|--:|--:|"
    )
    large: dict[str, list[float]] = {"fit": [], "predict": []}
    for cell in plan(arguments.quick, arguments.seed):
        verb = cell.verb + ("" if cell.method == "naive" else f" {cell.method}")
        name = f"{'1 row' if cell.rows == 1 else cell.shape.name} | {verb} | {cell.interface}"
        if re.search(arguments.pattern, name):
            cell.shape.path(), cell.shape.path(cell.rows)
            (ours, our_memory), (theirs, their_memory) = (
                measure("sqlnb", cell),
                measure("peer", cell.for_peer),
            )
            figures = f"{ours:.3f} | {theirs:.3f} | {theirs / ours:.2f}"
            figures += f" | {our_memory:,.0f} | {their_memory:,.0f}"
            print(f"| {name} | {figures} |", flush=True)
            if verb in large and cell.shape.rows >= 1_000_000:
                large[verb].append(theirs / ours)
    print()
    for verb, ratios in large.items():
        if ratios:
            print(
                f"{verb} on 1M rows and more: geometric mean {geometric_mean(ratios):.1f}x, least "
                f"{min(ratios):.2f}x"
            )


if __name__ == "__main__":
    main()
