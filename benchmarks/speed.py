"""sqlnb against scikit-learn: each verb by each interface, as ratios from one run.

    python -m benchmarks.speed [--quick] [PATTERN]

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

INTERFACES = ("Parquet", "table", "pandas", "CLI", "macro")
VERBS = ("fit", "predict", "explain", "evaluate", "cv", "update")


def plan(quick: bool) -> list[list[Cell]]:
    """The rows of the table."""

    def rows(shape, verbs=VERBS[:2], interfaces=INTERFACES, **more):
        return [
            [
                Cell(shape, verb, how, **more)
                for how in interfaces
                if how != "macro" or verb in ("predict", "explain")
            ]
            for verb in verbs
        ]

    one_row = rows(shapes.SMALL, ["predict"], rows=1)
    if quick:
        headline = [
            row
            for shape in (shapes.TEXT, shapes.MIXED, shapes.NUMBERS)
            for row in rows(shape, interfaces=["Parquet"])
        ]
        return [*headline, *rows(shapes.MILLION), *rows(shapes.SMALL, VERBS, ["Parquet"]), *one_row]
    others = (
        shapes.TEXT,
        shapes.NUMBERS,
        shapes.LARGE,
        shapes.CLASSES,
        shapes.VALUES,
        shapes.MESSAGES,
        shapes.WIDE,
    )
    real = shapes.REAL if "SQLNB_DATA" in os.environ else []
    return [
        *rows(shapes.MIXED),
        *rows(shapes.MIXED, VERBS[3:], ["Parquet"]),
        *rows(shapes.MILLION, VERBS),
        *(
            row
            for shape in (*others, *real)
            for row in rows(shape, interfaces=("Parquet", "macro"))
        ),
        *rows(shapes.SMALL, VERBS),
        *one_row,
        *rows(shapes.MIXED, interfaces=["Parquet"], method="tuned"),
        *rows(shapes.MIXED, ["fit"], ["Parquet"], method="tree"),
        *rows(shapes.Shape("5,000 x 20", 5_000), interfaces=["Parquet"], method="forest"),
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
    parser.add_argument("pattern", nargs="?", default="")
    arguments = parser.parse_args()
    if "SQLNB_DATA" not in os.environ:
        print("Skipping the real tables: SQLNB_DATA is not set.\n")
    print(
        "| table | verb | by | sqlnb, s | peer, s | ratio | sqlnb, MB | peer, MB "
        "|\n|---|---|---|--:|--:|--:|--:|--:|"
    )
    large: dict[str, list[float]] = {"fit": [], "predict": []}
    for cell in (cell for row in plan(arguments.quick) for cell in row):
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
