import base64
import re
import shutil
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import sqlnb
from tests.helpers import EVERY_KIND, PENGUINS, mixed, simple

SECTIONS = [
    "Confusion matrix",
    "ROC curve",
    "Calibration",
    "What matters most",
    "effect of each column",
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
    saved = [base64.b64decode(data) for data in re.findall('svg\\+xml;base64,([^"]+)', page)]
    assert [ElementTree.fromstring(file).tag[-4:] for file in saved] == ["}svg"] * page.count(
        "<svg"
    )
    page = re.sub('href="data:[^"]+"', "", page)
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


def rare_outcome(rows=4000):
    random = np.random.default_rng(0)
    x = random.normal(size=rows)
    return pd.DataFrame(
        {"x": x, "y": np.where(random.logistic(size=rows) < 2 * x - 5.5, "yes", "no")}
    )


def above_the_results(path):
    return path.read_text(encoding="utf-8").split("</style>")[1].split("<h2>")[0]


def test_a_rare_outcome_leads_with_the_cases_found_and_not_with_accuracy(tmp_path):
    rows = rare_outcome()
    model = sqlnb.fit(rows, "y", method="naive")
    top = above_the_results(model.report(tmp_path / "r.html", rows))
    [(flagged, found)] = re.findall(r"the (\d+)% of rows that it scores highest hold (\d+)%", top)
    highest = model.predict(rows).df().nlargest(int(flagged) * len(rows) // 100, "p_yes")
    cases = (highest["y"] == "yes").sum() / (rows["y"] == "yes").sum()
    assert int(found) == pytest.approx(100 * cases, abs=2)
    assert "Prevalence" in top and "PR AUC" in top and "Accuracy" not in top
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    flagged = (model.predict(rows).df()["p_yes"] >= 0.1).sum()
    assert "Decision curve" in page and re.search(f"<td>0.1</td><td[^>]*>{flagged}<", page)
    assert not re.search(r"(?<![\d.])([\d.]+%?) to \1(?![\d.])", page)


@pytest.mark.parametrize("method", ["tuned", "tree"])
def test_a_model_that_is_worse_than_none_is_called_that_at_the_top(tmp_path, method):
    rows = rare_outcome()
    model = sqlnb.fit(rows, "y", method=method)
    top = above_the_results(model.report(tmp_path / "r.html", rows.assign(x=-rows["x"])))
    assert "do not show that the model can tell" in top
    assert top.index("worse than no model") < top.index("headlines")
