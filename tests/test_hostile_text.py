"""Names, labels and values that look like SQL, Jinja, HTML or formulas are only data."""

import html

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import sqlnb
from sqlnb.engine.templates import macros
from sqlnb.present.formats import write_file
from tests.helpers import HOSTILE, assert_close, shares

# The names that sqlnb's own SQL uses are as likely to trip it as quotes are.
OWN_NAMES = "value class weight feature row source top n place scores nodes paths".split()
OWN_NAMES += ["classes", "fold", "select"]
TEXT = st.sampled_from(HOSTILE + OWN_NAMES) | st.text(
    st.characters(codec="utf-8", exclude_characters="\0"), min_size=1, max_size=6
).filter(str.strip)
TEXTS = st.lists(TEXT, min_size=12, max_size=12, unique_by=lambda text: text.strip().casefold())


def table(texts):
    """The same rows whatever the texts, which name its columns, its values and its labels."""
    random = np.random.default_rng(0)
    y = np.arange(90) % 2
    labels = np.array(sorted(texts[5:7]), dtype=object)
    columns = [
        np.array(texts[7:10], dtype=object)[(y + random.integers(0, 2, 90))],
        random.normal(y),
        random.choice([1.0, 2.0], 90),
        [["a", "b c"][label] for label in y ^ (random.random(90) < 0.2)],
        labels[y],
    ]
    return pd.DataFrame(dict(zip(texts[:5], columns)))


def fit(texts, method, **more):
    kinds = {} if method == "tree" else {texts[3]: "text"}
    extra = {"rules": [{texts[0]: texts[7], texts[1]: (None, 0.5)}]} if method == "naive" else {}
    return sqlnb.fit(
        table(texts), texts[4], method=method, kinds=kinds, sample_weight=texts[2], **extra, **more
    )


@settings(max_examples=3)
@given(TEXTS, st.sampled_from(["naive", "naive", "tuned", "tree"]))
@example(HOSTILE[:12], "naive")
@example(HOSTILE[:1:-1], "tree")
@example(OWN_NAMES[:12], "naive")
@example([*OWN_NAMES[:10], "x", "paths"], "tree")
def test_every_verb_macro_and_export_treats_them_as_data(tmp_path_factory, texts, method):
    plain = [f"name{n:02}" for n in range(12)]
    wanted = shares(fit(plain, method).predict(table(plain)))[:, -2:]
    rows, name, table_name, con = table(texts), texts[10], texts[11], duckdb.connect()
    quoted = '"{}"'.format(table_name.replace('"', '""'))
    schema = '"nb_{}"'.format(name.replace('"', '""'))
    con.from_df(rows.assign(position_=range(90))).query(
        "rows_", f"create table {quoted} as from rows_"
    )
    fit(texts, method, con=con, name=name)
    model = sqlnb.load(name, con=con)

    def check(scored):
        assert_close(
            scored.order("position_").df().iloc[:, -2:], wanted, 1e-6 if method == "tuned" else 1e-9
        )

    check(model.predict(table_name))
    check(con.sql(f"from {schema}.predict($1)", params=[quoted]))
    check(con.sql(model.to_sql(quoted)))
    assert model.predict_one(rows.iloc[0].to_dict())["prediction"] in texts[5:7]
    assert con.sql(f"from {schema}.explain($1)", params=[quoted]).df()["row"].nunique() == 90
    assert model.verify(rows).ok and list(model.evaluate(rows).confusion.index) == sorted(
        texts[5:7]
    )
    assert (
        sqlnb.cross_validate(rows, texts[4], folds="loo", method="naive").predictions.columns[:5]
        == texts[:5]
    )
    page = model.report(tmp_path_factory.mktemp("r") / "r.html", rows).read_text(encoding="utf-8")
    assert "<script" not in page + model._repr_html_() and "\x1b" not in repr(model)
    if method == "naive":
        con.execute(model.to_script(quoted, quoted))
        check(con.sql('from "{}_predictions"'.format(name.replace('"', '""'))))
    if method != "tree":
        model.update(rows, batch=name).merge(sqlnb.fit(rows, like=model)).forget(rows).forget(rows)
        check(model.predict(table_name))
    assert sqlnb.list_models(con) == [name]
    sqlnb.drop(name, con)


def test_a_nul_character_in_a_value_or_a_label_is_data():
    rows = pd.DataFrame({"x": ["a\0b", "a"], "y": ["k\0", "k"]})
    assert list(sqlnb.fit(rows, "y", method="naive").predict(rows).df()["prediction"]) == [
        "k\0",
        "k",
    ]


def test_a_report_shows_them_escaped(tmp_path):
    texts = ["<script>alert(1)</script>", *HOSTILE[:9], "x", "y"]
    page = fit(texts, "naive").report(tmp_path / "r.html", table(texts)).read_text(encoding="utf-8")
    assert html.escape(texts[0]) in page and "<script" not in page


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    rows = pd.DataFrame({"=x": ["=1+1", "@a"], "y": ["=SUM(A1)", "+2"]})
    write_file(sqlnb.fit(rows, "y", method="naive").predict(rows), tmp_path / "out.xlsx")
    cells = [
        cell for row in openpyxl.load_workbook(tmp_path / "out.xlsx").active for cell in row[:3]
    ]
    assert {cell.data_type for cell in cells} == {"s"} and cells[5].value == "=SUM(A1)"


def test_a_template_cannot_print_an_unquoted_value():
    with pytest.raises(TypeError, match="without a filter"):
        macros("score/scoring.sql").or_nothing("1; drop table t")
