from xml.etree import ElementTree

import numpy as np
import pytest

from sqlnb.present.charts import Axis, Series, bars, heat, lines
from sqlnb.present.charts.canvas import width_of
from sqlnb.present.numbers import interval, percent

LONG = "a_very_long_name_of_a_column " * 4 + "W" * 60 + " <b>&\x1b 東京"
NAMES = [LONG, "short"]
VALUES = np.array([[1, -0.5], [np.nan, np.inf]])


@pytest.mark.parametrize(
    "chart",
    [
        bars(LONG, LONG, NAMES, dict(zip(NAMES, VALUES)), str),
        heat(LONG, LONG, NAMES, NAMES, VALUES, [["1,000,000", ""]] * 2),
        heat(LONG, "", NAMES, NAMES * 4, np.tile(VALUES, 4), [[""] * 8] * 2),
        lines(LONG, "", [Series(name, *VALUES) for name in NAMES], *[Axis(LONG, 0, 1e7)] * 2),
    ],
    ids=["bars", "heat", "wide heat", "lines"],
)
def test_a_chart_is_a_file_in_which_every_label_is_whole_and_inside(chart):
    root = ElementTree.fromstring(chart.file)
    _, _, width, height = map(float, root.get("viewBox").split())
    texts = list(root.iter("{http://www.w3.org/2000/svg}text"))
    whole = LONG.replace(" ", "").replace("\x1b", "␛")
    assert "".join(text.text for text in texts).replace(" ", "").count(whole) >= 3
    for text in texts:
        length = width_of(text.text) * float(text.get("font-size", 12)) / 12
        start = float(text.get("x")) - length * {"end": 1, "middle": 0.5}.get(
            text.get("text-anchor"), 0
        )
        low, high = (-height, 0) if text.get("transform") else (0, width)
        assert low <= start and start + length <= high, text.text


def test_an_intervals_ends_differ_and_a_share_is_never_falsely_whole():
    assert interval(0.0581, 0.0612, as_percent=True) == "5.8% to 6.1%"
    assert interval(0.31, 0.52, as_percent=True) == "31% to 52%"
    assert interval(0.91231, 0.91262, as_percent=False) == "0.9123 to 0.9126"
    shares = [0, 0.0004, 0.5, 0.9996, 1e-9]
    assert [percent(share, 0) for share in shares] == ["0%", "0.04%", "50%", "99.96%", "< 0.001%"]
