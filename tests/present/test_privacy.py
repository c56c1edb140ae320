"""A report gets passed around, so it names no one."""

import base64
import html
import re

import numpy as np
import pandas as pd
import pytest

import sqlnb
from sqlnb.present.report.privacy import is_personal

SECRETS = "(?i)okonkwo|zebrowska|07700|kuru|fabry|falconer|4410|qx-|4[0-9][.][0-9]{3}"


def patients():
    """Forty patients with eight visits each, and three others."""
    random = np.random.default_rng(0)
    patient = np.repeat(np.arange(40), 8)
    is_ill = patient % 2 == 0
    rows = pd.DataFrame(
        {
            "record_number": 441000 + patient,
            "bed": [f"QX-{number}" for number in patient],
            "job": np.where(random.random(320) < 0.3 + 0.4 * is_ill, "miner", "clerk"),
            "weight": 40 + random.random(320) * 6 + 3 * is_ill,
            "notes": [
                f"seen on {day} visit {number} with {'wheeze' if ill else 'no trouble'} today"
                for number, (day, ill) in enumerate(zip(["monday", "friday"] * 160, is_ill))
            ],
            "diagnosis": np.where(is_ill, "asthma", "well"),
        }
    )
    rows.loc[:7, "notes"] += " mrs zebrowska zebrowska zebrowska"
    rows.loc[8:11, "job"] = "falconer"
    rows.loc[0, ["diagnosis", "notes"]] = ["kuru", "Okonkwo, " * 30 + "call 07700 900123"]
    return rows


def all_text(path):
    """What the page shows, and what its charts hold when they are saved."""
    page = path.read_text(encoding="utf-8")
    saved = [base64.b64decode(data).decode() for data in re.findall(r'base64,([^"]+)', page)]
    page = re.sub(r'base64,[^"]+| (points|x|y|[xy][12]|width|height|opacity)="[^"]*"', "", page)
    return html.unescape(page + re.sub("<[^>]*>", " ", "".join(saved)))


KINDS = {"notes": "text", "bed": "categorical", "record_number": "categorical"}


@pytest.mark.parametrize(
    "options",
    [
        {
            "method": "naive",
            "kinds": KINDS,
            "rules": ["job = falconer", "bed = QX-2", "job = miner"],
        },
        {"method": "tuned", "kinds": KINDS},
        {"method": "tree", "features": ["record_number", "bed", "job"]},
    ],
    ids=lambda options: options["method"],
)
def test_a_report_names_nothing_rare_and_no_identifier(tmp_path, options):
    rows = patients()
    model = sqlnb.fit(rows, "diagnosis", **options)
    rows.loc[1, "diagnosis"] = "fabry"
    text = all_text(model.report(tmp_path / "r.html", rows, by="job"))
    assert not re.findall(SECRETS, text)
    assert "asthma" in text and "(rare classes)" in text and "<td>miner</td>" in text
    if options["method"] == "naive":
        assert all(common in text for common in ("job = miner", "wheeze", "typical row of “well”"))


def test_a_rare_positive_class_is_not_named_either(tmp_path):
    rows = patients().query("diagnosis != 'asthma'")
    options = {"method": "naive", "folds": 2, "by": "record_number"}
    result = sqlnb.cross_validate(rows, "diagnosis", positive="kuru", **options)
    assert not re.findall(SECRETS, all_text(result.report(tmp_path / "r.html")))


def test_columns_that_are_named_like_identifiers():
    personal = ["MRN", "patientId", "Record No", "last_name", "name", "home phone", "id_card"]
    others = ["acid", "number_of_visits", "drug_name", "case_type", "valid", "phone_service"]
    assert list(filter(is_personal, personal + others)) == personal
