"""The commands that lead from a model to a decision."""

import json
import sys

import pytest

import sqlnb
from tests.helpers import simple


@pytest.fixture
def cli(cli):
    sqlnb.fit(simple(), "y", con="models.duckdb", method="naive").close()
    simple(1).to_csv("test.csv", index=False)
    simple(1).assign(height=lambda rows: rows["height"] / 100).to_csv("metres.csv", index=False)
    return cli


def test_a_threshold_and_subgroups(cli):
    flags = ["evaluate", "test.csv", "--by", "flag", "--group-by", "level", "--budget", "0.1"]
    facts = json.loads(cli(*flags, "--json").out)
    assert facts["chosen_threshold"]["flagged"] == 20 and facts["group_by"] == "level"
    assert sum(row["rows"] for row in facts["subgroups"]) == 200
    text = cli(*flags, "--thresholds").out
    assert f"--threshold {facts['chosen_threshold']['threshold']}" in text and "net benefit" in text


def test_another_unit_shows_in_drift_and_in_predict(cli):
    assert cli("drift", "metres.csv").out.splitlines()[1].startswith("height,")
    assert '100% of the values of "height"' in cli("predict", "metres.csv").err
    assert cli("predict", "test.csv").err == ""


def test_a_terminal_is_shown_the_paired_differences(cli, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert "minus model, 95% interval" in cli("compare", "test.csv", "--models", "model").out
