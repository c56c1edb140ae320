"""What a column looked like at `fit`, where a model's own counts may not say."""

from dataclasses import dataclass

from sqlnb.core.specs import Binned, Categorical


@dataclass(frozen=True)
class Histogram:
    """Of the sample that `fit` took. Drift and unfamiliar values are judged against it."""

    feature: Binned | Categorical
    counts: dict[str, int]  # rows by value, of those that are not missing
    rows: int
    present: int  # more than is in `counts`, if there were too many categories to keep
    is_whole: bool  # whether the sample was all the rows, and every category is kept
    extent: tuple[float, float] | None = None  # a number's least and greatest, rounded outwards
