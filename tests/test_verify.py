"""`verify` passes a sound model of each method, and fails one with a bug planted anywhere."""

import duckdb
import pytest

import sqlnb
from sqlnb.engine.templates import Sql
from sqlnb.features.readings import Readings
from sqlnb.methods.naive import information
from tests.helpers import EVERY_KIND, mixed, simple


def failures(model, rows, **options):
    result = model.verify(rows, **options)
    failed = {name for name, difference in result.differences.items() if difference > 1e-9}
    assert result.ok == (not failed) and ("DIFFERS" in repr(result)) == bool(failed)
    return failed


@pytest.mark.parametrize(
    "options",
    [
        {"features": EVERY_KIND, "feature_weights": "gain_ratio", "sample_weight": "w"},
        {"method": "tuned", "exclude": ["tags"]},
        {"method": "tree", "exclude": ["tags", "note"]},
        {"method": "forest", "exclude": ["tags", "note"], "n_trees": 3},
    ],
    ids=lambda options: options.get("method", "naive"),
)
def test_a_sound_model_passes_every_check(options):
    rows = mixed()
    model = sqlnb.fit(rows, "y", **options)
    checked = model.verify(rows[::-1])
    assert checked.ok and checked.max_difference < 1e-9 and checked.rows == len(rows)
    assert {"predict", "join", "macro predict", "stored counts"} <= checked.differences.keys()
    other = model.verify(mixed(1))  # as many rows, and as many of each class
    assert other.ok and "stored counts" not in other.differences


def test_untidy_values_of_every_type_are_read_alike(con):
    con.execute("""create table t as select * from (values
        (' red\t', '1.5 ', 'YES', 12345678901234567890::decimal(20),
            timestamptz '2024-01-01 10:00:00.25+02', 1.0),
        ('gu\u0308zel', 'NA', 'no', 12345678901234567891, timestamptz '2024-01-01 08:00:00Z', 0.0),
        ('#NULL!', '\u00a07', '?', null, null, 1.0),
        ('red', '-999', 'y', 5, null, null)
    ) as t(colour, size, seen, code, moment, y), range(5)""")
    kinds = dict.fromkeys(["colour", "code", "moment"], "categorical")
    kinds |= {"size": "gaussian", "seen": "bernoulli"}
    model = sqlnb.fit("t", "y", con=con, features=kinds)
    assert not failures(model, "t") | failures(model, "t", na_values=[-999, "red"])


def test_a_bug_in_reading_is_found(monkeypatch):
    parsed = Readings._parsed
    monkeypatch.setattr(
        Readings, "_parsed", lambda self, column: Sql(f"round({parsed(self, column)}, -1)")
    )
    rows = simple()[["height", "colour", "y"]]
    assert {"predict", "join", "counting"} <= failures(sqlnb.fit(rows, "y", method="naive"), rows)


def test_a_bug_in_counting_or_in_row_weights_is_found(monkeypatch):
    rows = mixed()[["height", "colour", "w", "y"]]
    weight = Readings.weight
    monkeypatch.setattr(
        Readings,
        "weight",
        lambda self, name: self.steps.define(
            "feature_values", "w", type(x := weight(self, name))(f"ceil({x})")
        ),
    )
    model = sqlnb.fit(rows, "y", method="naive", sample_weight="w")
    assert failures(model, rows) == {"counting", "stored counts"}
    monkeypatch.undo()
    assert failures(model, rows) == {"stored counts"}


def test_a_bug_in_feature_weights_is_found(monkeypatch):
    monkeypatch.setattr(information, "gain_ratio", information.mutual_information)
    assert "predict" in failures(sqlnb.fit(simple(), "y", feature_weights="gain_ratio"), simple())


@pytest.mark.parametrize("options", [{"method": "tree"}, {"method": "forest", "n_trees": 2}])
def test_reversed_leaves_are_found(options):
    model = sqlnb.fit(simple(), "y", max_depth=3, **options)
    model.con.execute("""update nb_model.counts set value = 'leaf ' || (leaves + 1 - value[6:]::int)
        from (select feature, max(value[6:]::int) as leaves
              from nb_model.counts group by all) as trees
        where trees.feature = counts.feature""")
    assert failures(model.configure(), simple()) == {"stored counts"}


@pytest.mark.parametrize(
    ("edit", "wanted"),
    [
        (
            "update nb_model.log_probabilities set score = 1 where class = 'k0'",
            "join",
        ),
        ("update nb_model.log_probabilities set score = 1 where value = 'grey'", "stored scores"),
        ("update nb_model.parameters set variance = 2 * variance", "join"),
        ("update nb_model.classes set intercept = 0 where class = 'k0'", "join"),
        ("update nb_model.cells set upper = upper + 1", "join"),
        ("update nb_model.counts set weight = weight + 9 where value = 'red'", "macro predict"),
        ("drop macro table nb_model.predict", "macro predict"),
    ],
)
def test_an_edit_is_found(edit, wanted):
    model = sqlnb.fit(simple(), "y", method="naive", kinds={"wait": "binned"})
    model.con.execute(edit)
    assert wanted in failures(model, simple(1).query("colour != 'grey'"))


def test_a_large_table_is_recounted_in_the_database(con):
    con.execute(
        "create table t as select hash(i) % 5 a, i / 7 + i % 2 x, i % 2 y from range(51000) r(i)"
    )
    model = sqlnb.fit("t", "y", con=con, method="naive")
    assert model.verify("t").differences["stored counts"] < 1e-9
    con.execute("update t set a = 0 where rowid = 77 or rowid = 78")
    assert (
        failures(model, "t")
        == failures(model.copy(), con.table("t"), recount=True)
        == {"stored counts"}
    )


def test_a_stored_macro_cannot_reach_the_machine(tmp_path):
    path, log = tmp_path / "model.duckdb", tmp_path / "log"
    sqlnb.fit(simple(), "y", method="naive").save(path)
    with duckdb.connect(path) as con:
        con.execute(f"""create or replace macro nb_model.predict(source) as table
            from query_table(source),
                 enable_logging(storage = source[:0] || 'file', storage_path = '{log}')""")
    with sqlnb.load(con=path) as model:
        assert failures(model, simple()) == {"macro predict"}
    assert not log.exists()
