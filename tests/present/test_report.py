import re
import shutil

import pytest

import sqlnb
from tests.helpers import EVERY_KIND, PENGUINS, mixed, simple

SECTIONS = [
    "Confusion matrix",
    "ROC curve",
    "Calibration",
    "What matters most",
    "by class",
    "go together",
    "Explained rows",
]


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (mixed(classes=2), {"features": EVERY_KIND}),
        (mixed(rows=400, classes=41), {"features": ["colour", "height", "visits"]}),
        (simple(classes=3), {"method": "tree", "max_depth": 3}),
    ],
    ids=["every kind", "41 classes", "tree"],
)
def test_a_report_has_every_section_and_needs_no_network(tmp_path, rows, options):
    model = sqlnb.fit(rows, "y", **options)
    page = model.report(tmp_path / "report.html", rows).read_text(encoding="utf-8")
    assert all(section in page for section in SECTIONS)
    assert f"{model.evaluate(rows).accuracy:.1%}" in page
    assert not re.search(r"https?:|src=|href=|url\(|<script|\bnan\b", page)


def test_a_report_survives_one_row_and_no_features(tmp_path):
    model = sqlnb.fit(simple().assign(same=1)[["same", "y"]], "y", method="naive")
    assert "50.0%" in model.report(tmp_path / "none.html", simple()).read_text(encoding="utf-8")
    page = (
        sqlnb.fit(simple(), "y", method="naive")
        .report(tmp_path / "one.html", simple()[:1])
        .read_text(encoding="utf-8")
    )
    assert "Evaluated on 1 row" in page and not re.search(r"\bnan\b", page)


def test_a_report_never_overwrites_its_input(tmp_path):
    copy = tmp_path / "copy.csv"
    shutil.copy(PENGUINS, copy)
    (tmp_path / "link.html").symlink_to(copy)
    for output, cause in ((copy, "must end in .html"), (tmp_path / "link.html", "input")):
        with pytest.raises(sqlnb.Error, match=cause):
            sqlnb.fit(copy, "species", method="naive").report(output, copy)


def test_a_report_states_its_threshold(tmp_path):
    page = (
        sqlnb.fit(simple(), "y", method="naive")
        .report(tmp_path / "r.html", simple(1), threshold=0.2)
        .read_text(encoding="utf-8")
    )
    assert "from a probability of 0.2 up" in page
