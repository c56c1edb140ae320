import io
import json
import sys

import pandas as pd
import pytest

import sqlnb
from tests.helpers import PENGUINS


@pytest.fixture
def model(cli):
    cli("fit", PENGUINS, "--target", "species", "--method", "naive")
    with sqlnb.load(con="models.duckdb", read_only=True) as model:
        yield model


def test_one_case_gets_a_ranking_with_reasons_and_the_next_questions(cli, model):
    findings = {"island": "Dream", "body_mass_g": 4200}
    out = cli("predict-one", "island=Dream", "body_mass_g=4200", "sex=").out
    assert out.index("Chinstrap ") < out.index("+1.6 island = Dream") < out.index("Gentoo")
    assert "know next: bill_length_mm" in out
    facts = json.loads(cli("predict-one", json.dumps(findings), "--json").out)
    assert facts["p_Adelie"] == pytest.approx(model.predict_one(findings)["p_Adelie"])
    assert facts["ranking"][0]["class"] == facts["reasons"][0]["class"] == "Chinstrap"
    assert cli("next-questions", "island=Dream").out.splitlines()[1].startswith("bill_length_mm,")


def test_a_slip_in_a_finding_is_named(cli, model):
    assert 'Did you mean "island"' in cli("predict-one", "iland=Dream", fails=True).err
    assert "island=VALUE" in cli("predict-one", "island", fails=True).err
    assert '"heavy"' in cli("predict-one", "body_mass_g=heavy", fails=True).err


def test_effects_and_key_columns(cli, model):
    effects = pd.read_csv(io.StringIO(cli("effects", "island", "--positive", "Gentoo").out))
    assert list(effects["effect"]) == pytest.approx(
        list(model.effects("island", "Gentoo")["effect"])
    )
    assert cli("explain", PENGUINS, "--keep", "year,sex").out.startswith("year,sex,row,")


def test_a_terminal_shows_the_names_in_top_k(cli, model, monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True, raising=False)
    first = cli("predict", PENGUINS, "--top-k", "3").out.splitlines()[2]
    assert first.index("Adelie 99.") < first.index("Chinstrap") < first.index("Gentoo")
