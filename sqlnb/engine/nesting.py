"""Named columns as one DuckDB expression of lambdas, for the scalar macro."""

import re
from collections import defaultdict
from collections.abc import Container, Mapping
from typing import NamedTuple

from sqlnb.engine.templates import Sql, macros

HELPER_PREFIX = "__nb_"
INPUT = Sql("__nb_input")
# The first layers are as wide as the model, and a struct takes time for each pair of its fields.
# So they stand within one another, though each doubles the time to bind the next.
MOST_ENCLOSED = 3
# A loop over a list copies every column in its scope for each item, so it gets a narrow layer.
_LOOP = re.compile(r"list_(transform|filter|reduce)\(")


class Layer(NamedTuple):
    """Columns that mention only those of earlier layers."""

    depth: int
    made: dict[Sql, Sql]  # by alias
    reads: list[Sql]
    carried: list[Sql]  # the earlier columns that later layers read
    constants: dict[Sql, Sql]


def nest(columns: Mapping[Sql, Sql], constants: Mapping[Sql, Sql], result: Sql, row: Sql) -> Sql:
    """`columns` are in their order, by alias, and the first of them read `row` as INPUT."""
    depth = {INPUT: 0}
    mentions: dict[Sql, set[Sql]] = {}
    by_depth: dict[tuple[int, bool], list[Sql]] = defaultdict(list)
    for alias, expression in columns.items():
        mentions[alias] = _mentioned(expression, depth)
        depth[alias] = 1 + max(map(depth.__getitem__, mentions[alias]), default=0)
        if loops := bool(_LOOP.search(expression)):
            depth[alias] = max(depth[alias], MOST_ENCLOSED + 1)
        by_depth[depth[alias], loops].append(alias)
    needed = in_result = _mentioned(result, depth)
    layers: list[Layer] = []  # the last comes first
    for (level, _), aliases in sorted(by_depth.items(), reverse=True):
        if made := {alias: columns[alias] for alias in aliases if alias in needed}:
            carried = needed - made.keys()
            reads = set().union(*map(mentions.__getitem__, made))
            used = sorted(_mentioned(" ".join(made.values()), constants))
            layers.append(
                Layer(level, made, sorted(reads), sorted(carried), {x: constants[x] for x in used})
            )
            needed = reads | carried
    enclosed = max(sum(layer.depth <= MOST_ENCLOSED for layer in layers), 1)
    later = layers[:-enclosed]
    first = layers[-enclosed:]
    of_first = {alias: x for layer in first for alias, x in layer.constants.items()}
    sql = macros("engine/nesting.sql")
    return sql.chained(result, sorted(in_result), later, sql.enclosed(first, of_first, row))


def _mentioned(expression: str, aliases: Container[Sql]) -> set[Sql]:
    """Those in an expression. One that is only in a user's text does no harm."""
    return {Sql(word) for word in re.findall(HELPER_PREFIX + r"\w+", expression) if word in aliases}
