import numpy as np
import pandas as pd
import pytest

import sqlnb
from tests.helpers import EVERY_KIND, assert_close, mixed, shares, simple


def refitted(rows, found, trains=np.not_equal, only=None, **options):
    """Out-of-fold probabilities from real fits on the same folds."""
    parts = []
    for fold in (found["fold"] if only is None else only).unique():
        in_fold = found["id"][found["fold"] == fold]
        folds = rows["id"].map(found.set_index("id")["fold"]).fillna(0)
        model = sqlnb.fit(rows[trains(folds, fold)], "y", **{"method": "naive"} | options)
        parts.append(model.predict(rows[rows["id"].isin(in_fold)]).df())
    together = pd.concat(parts).sort_values("id")
    return together[[name for name in found.columns if name.startswith("p_")]].fillna(0).to_numpy()


def numbered(rows):
    return rows.assign(id=np.arange(len(rows)))


SETTINGS = [
    {},
    {
        "sample_weight": "w",
        "alpha": 0.3,
        "priors": "uniform",
        "unseen": "smooth",
        "complement": True,
    },
    {"alpha": 0, "feature_weights": {"colour": 2}},
    {
        "feature_weights": "mutual_information",
        "one_vs_all": True,
        "dictionary": "shared",
        "min_count": 2,
    },
]


@pytest.mark.parametrize("options", SETTINGS)
@pytest.mark.parametrize("folds", [3, "loo"])
def test_the_fast_folds_equal_real_refits(folds, options):
    rows = numbered(mixed(rows=10 if folds == "loo" else 60))
    rows.loc[0, ["y", "colour"]] = "alone", "unique"  # both vanish from one fold's training rows
    rows.loc[3, "height"] = 1e9  # subtracting it would lose the others
    found = sqlnb.cross_validate(
        rows, "y", folds=folds, method="naive", features=EVERY_KIND, **options
    ).predictions.df()
    assert list(found["id"]) == list(rows["id"])
    # Each of these rows is in a fold that is refitted: the lone one, the outlier, and a plain one.
    checked = found["fold"][[0, 3, 7]]
    wanted = refitted(rows, found, only=checked, features=EVERY_KIND, **options)
    assert_close(shares(found[found["fold"].isin(checked)]), wanted)


@pytest.mark.parametrize(
    "options", [{"method": "tuned"}, {"method": "tree"}, {"bins": "mdl", "rules": True}]
)
def test_what_is_learned_from_labels_is_learned_inside_each_fold(options):
    rows = numbered(simple(rows=300))
    found = sqlnb.cross_validate(rows, "y", folds=2, **options).predictions.df()
    assert_close(shares(found), refitted(rows, found, **options))


def test_rows_are_scanned_as_often_for_twenty_folds_as_for_two(caplog):
    def scans(folds):
        caplog.clear()
        with caplog.at_level("DEBUG", "sqlnb.sql"):
            sqlnb.cross_validate(simple(), "y", folds=folds, method="naive")
        return sum("__nb_input" in message for message in caplog.messages)

    assert scans(2) == scans(20) > 0 and scans("loo") <= scans(2) + 1


def test_folds_are_stratified_and_depend_on_values_and_the_seed_alone(con, tmp_path):
    rows = numbered(simple(rows=103, classes=3))

    def folds(source, **options):
        return (
            sqlnb.cross_validate(source, "y", folds=5, method="naive", **options)
            .predictions.df()
            .sort_values("id")
        )

    first = folds(rows)
    sizes = pd.crosstab(first["fold"], first["y"])
    assert np.ptp(sizes.to_numpy(), axis=0).max() == np.ptp(sizes.sum(axis=1)) == 1
    rows.sample(frac=1, random_state=0).iloc[:, ::-1].to_csv(tmp_path / "t.csv", index=False)
    for same in (tmp_path / "t.csv", con.from_df(rows).order("random()")):
        assert list(folds(same)["fold"]) == list(first["fold"])
    assert list(folds(rows, seed=1)["fold"]) != list(first["fold"])


def test_identical_rows_are_dealt_out_too():
    rows = pd.DataFrame({"x": list("ab") * 20, "y": list("AB") * 20})
    assert set(
        sqlnb.cross_validate(rows, "y", folds=4, method="naive")
        .predictions.df()
        .groupby(["fold", "x"])
        .size()
    ) == {5}


def test_pooled_metrics_match_the_predictions_and_each_fold_has_its_own():
    result = sqlnb.cross_validate(simple(), "y", folds=4, repeats=3, method="naive")
    found = result.predictions.df()
    is_right = found["prediction"] == found["y"]
    assert (result.rows, len(found), result.accuracy) == (200, 600, pytest.approx(is_right.mean()))
    assert_close(
        result.folds["accuracy"], is_right.groupby([found["repeat"], found["fold"]]).mean()
    )
    assert result.spread.loc["accuracy", "std"] == pytest.approx(result.folds["accuracy"].std())
    assert "4-fold, 3 times" in repr(result)


def test_a_percentage_split():
    rows = numbered(simple())
    found = sqlnb.cross_validate(rows, "y", test_size=0.3, method="naive").predictions.df()
    assert found["y"].value_counts().to_dict() == {"k0": 30, "k1": 30}
    assert_close(shares(found), refitted(rows, found))


def test_folds_from_a_column_which_is_then_no_feature():
    rows = numbered(simple()).assign(site=lambda rows: np.array(list("abc"))[rows["id"] % 3])
    found = sqlnb.cross_validate(rows, "y", folds="site", method="naive").predictions.df()
    assert list(found["fold"]) == list(rows["id"] % 3 + 1)
    assert_close(shares(found), refitted(rows, found, exclude="site"))


@pytest.mark.parametrize(("folds", "count"), [(4, 4), ("loo", 12)])
def test_a_group_stays_in_one_fold(folds, count):
    rows = numbered(simple()).assign(patient=lambda rows: rows["id"] % 12)
    found = sqlnb.cross_validate(
        rows, "y", folds=folds, group_by="patient", method="naive"
    ).predictions.df()
    assert (
        found.groupby("patient")["fold"].nunique().max() == 1 and found["fold"].nunique() == count
    )


def test_in_order_of_time_a_fold_is_scored_by_the_earlier_rows():
    rows = numbered(simple()).assign(day=lambda rows: pd.to_datetime(199 - rows["id"], unit="D"))
    found = sqlnb.cross_validate(
        rows, "y", folds=3, order_by="day", method="naive"
    ).predictions.df()
    assert list(found["fold"]) == [3] * 50 + [2] * 50 + [1] * 50
    assert_close(shares(found), refitted(rows, found, trains=np.less))
    assert (
        sqlnb.cross_validate(rows, "y", test_size=0.1, order_by="day", method="naive")
        .predictions.df()["id"]
        .max()
        == 19
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"folds": 1}, "2 or more"),
        ({"folds": 500}, "too few rows"),
        ({"folds": "site"}, 'no column "site"'),
        ({"group_by": "colour"}, 'no "colour"'),
        ({"test_size": 30}, "between 0 and 1"),
        ({"folds": "loo", "repeats": 2}, "do not go together"),
    ],
)
def test_a_bad_split_is_named(options, cause):
    with pytest.raises(sqlnb.Error, match=cause):
        sqlnb.cross_validate(simple(), "y", **options)


def test_compare_runs_every_method_on_the_same_folds():
    rows = simple()
    table = sqlnb.compare(rows, "y", folds=3, n_trees=5, alpha=2).set_index("method")
    assert list(table.index[:4]) == ["naive", "tuned", "tree", "forest"]
    assert sum(name.startswith("scikit-learn") for name in table.index) == 5
    assert table.loc["naive", "log_loss"] == pytest.approx(
        sqlnb.cross_validate(rows, "y", folds=3, alpha=2).log_loss
    )
    assert (table["accuracy"][:-1] > table.loc["no model", "accuracy"]).all() and (
        table["seconds"][:-1] > 0
    ).all()
