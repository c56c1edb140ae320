"""The stated limits, and the refusal that names the likely mistake."""

from collections.abc import Iterable

from sqlnb.errors import LimitError

CLASSES = 2_000
FEATURES = 10_000
VALUES = 1_000_000  # distinct, in one feature
TERMS = 2_000_000  # features x classes
CELLS = 30_000_000  # distinct values x classes, over all features
TEXT = 2_000_000  # characters in one value
SPLITS = 1_000_000  # over all the trees of a forest
COLUMNS = 20_000  # in a file
ROW_BYTES = 2_000_000  # in delimited text; this and the next two are DuckDB's own
RECORD_BYTES = 16 * 2**20  # in JSON
JSON_DEPTH = 128


def check_classes(target: str, classes: int, features: int = 0) -> None:
    if classes > CLASSES:
        raise LimitError(
            f'Column "{target}" has more than {CLASSES:,} distinct labels, which is the limit. '
            "It may be a measurement or an identifier: choose another target, or cut it into "
            "ranges first."
        )
    if classes * features > TERMS:
        raise LimitError(
            f'{features:,} features x {classes:,} classes of "{target}" is past the limit of '
            f"{TERMS:,}. Check the target, or choose fewer columns with features= or exclude=."
        )


def check_features(features: int) -> None:
    if features > FEATURES:
        raise LimitError(
            f"{features:,} features is past the limit of {FEATURES:,}. If the table is "
            "transposed, turn it round; otherwise choose columns with features= or exclude=."
        )


def check_columns(file: str, columns: int) -> None:
    if columns > COLUMNS:
        raise LimitError(
            f'"{file}" has {columns:,} columns, which is past the limit of {COLUMNS:,}. If the '
            "table is transposed, turn it round; otherwise save only the columns that you need."
        )


def check_values(feature: str, values: int) -> None:
    if values > VALUES:
        raise LimitError(
            f'"{feature}" has more than {VALUES:,} distinct values, which is the limit. It may be '
            "an identifier or a measurement: leave it out with exclude=, give it another kind, "
            "or use shorter n-grams."
        )


def check_texts(column: str, values: Iterable[object]) -> None:
    longest = max((len(value) for value in values if isinstance(value, str)), default=0)
    if longest > TEXT:
        before, after = long_text_message(column)
        raise LimitError(f"{before}{longest}{after}")


def long_text_message(column: str) -> tuple[str, str]:
    """The words before and after a text's length. A query that meets one raises them itself."""
    return (
        f'Column "{column}" holds a text of ',
        f" characters, and the limit is {TEXT:,}. Shorten it, or leave the column out.",
    )


def check_cells(largest: str, values: int, classes: int) -> None:
    if values * classes > CELLS:
        raise LimitError(
            f"{values:,} distinct values x {classes:,} classes is past the limit of {CELLS:,}. "
            f'"{largest}" has the most values: leave it out with exclude=, or group them.'
        )


def check_splits(splits: int) -> None:
    if splits > SPLITS:
        raise LimitError(
            f"The trees have more than {SPLITS:,} splits, which is the limit. "
            "Lower max_depth or n_trees, or raise min_samples_leaf."
        )
