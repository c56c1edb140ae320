"""The manual's examples run, each page from top to bottom in a folder of its own."""

import re
import shlex
import sys
from dataclasses import fields

import duckdb
import pyarrow.csv
import pytest

import sqlnb
from sqlnb.cli import main
from sqlnb.core.options import Options
from tests.helpers import FIXTURES, PENGUINS, ROOT

PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
BLOCK = re.compile(r"(?:<!-- (?:needs )?([\w ]+) -->\n)?```(python|sh|sql)\n(.*?)```", re.DOTALL)


def examples(page, needs=""):
    blocks = BLOCK.findall(PAGES[page].read_text(encoding="utf-8"))
    return [(language, code) for engine, language, code in blocks if engine == needs]


@pytest.fixture
def run(tmp_path, monkeypatch):
    (tmp_path / "fixtures").symlink_to(FIXTURES)
    monkeypatch.chdir(tmp_path)

    def run_all(blocks, **names):
        assert blocks
        for language, code in blocks:
            if language == "python":
                exec(code, names)
            elif language == "sql":
                with duckdb.connect("models.duckdb") as con:
                    assert con.execute(code).fetchall()
            for line in re.findall(r"^sqlnb .*", code, re.MULTILINE) if language == "sh" else ():
                monkeypatch.setattr(sys, "argv", shlex.split(line, comments=True))
                with pytest.raises(SystemExit) as ended:
                    main()
                assert not ended.value.code, line
        return names

    return run_all


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)])
def test_a_pages_examples_run(run, page):
    run(examples(page))


def test_the_join_in_the_manual_is_the_real_one(run):
    [(_, shown)] = examples("tables.md", "the join")
    assert run(examples("tables.md")[:2])["join"] == shown.strip()


@pytest.mark.xdist_group("spark")
def test_the_spark_example_runs(run, spark):
    blocks = [
        (language, code.replace("fixtures/penguins.csv", PENGUINS))
        for language, code in examples("engines.md", "spark")
    ]
    run(blocks, spark=spark.session)


def test_the_postgres_example_runs(run, postgres):
    postgres.con.execute(
        f"alter table {postgres.load(pyarrow.csv.read_csv(PENGUINS))[1]} rename to penguins"
    )
    run(examples("engines.md", "postgres"), server=postgres.server)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(
        r"\]\(([^)#]*)#?([^)]*)\)", PAGES[page].read_text(encoding="utf-8")
    ):
        target = PAGES[page].parent / (path or page)
        assert target.exists(), path
        assert not anchor or re.search(
            f"(?mi)^#+ {anchor.replace('-', ' ')}$", target.read_text(encoding="utf-8")
        )


def test_every_option_and_public_name_is_in_the_manual():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES.values())
    for name in (*(option.name for option in fields(Options)), *sqlnb.__all__):
        assert re.search(rf"[`.]{name}\b", manual) or name == "Model", name
