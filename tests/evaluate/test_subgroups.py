import numpy as np
import pytest

import sqlnb
from tests.helpers import simple


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("group_by", [None, "patient"])
def test_a_subgroup_has_the_results_of_its_own_rows(classes, group_by):
    model = sqlnb.fit(simple(classes=classes), "y", method="naive")
    test = simple(1, 300, classes).assign(patient=np.arange(300) // 3)
    result = model.evaluate(test, by="flag", group_by=group_by)
    assert result.subgroups["flag"].tolist()[:2] == [False, True]
    assert result.auc == pytest.approx(model.evaluate(test).auc) and "(missing)" in repr(result)
    for row, where in zip(
        result.subgroups.to_dict("records"), ["not flag", "flag", "flag is null"]
    ):
        own = model.evaluate(test, where=where, group_by=group_by)
        wanted = own.metrics | {"rows": own.rows, "calibration_slope": own.calibration_slope}
        for name, (low, high) in own.intervals.items():
            wanted |= {f"{name}_low": low, f"{name}_high": high}
        assert {name: row[name] for name in wanted} == pytest.approx(wanted, nan_ok=True)


def test_several_columns_make_a_subgroup_of_each_combination(tmp_path):
    rows = simple().assign(ward=np.resize([9, 10], 200), rows=np.resize(["a", "b ", "b"], 200))
    rows.to_csv(tmp_path / "t.csv", index=False)
    given = {"folds": 2, "repeats": 2, "method": "naive", "features": ["height"]}
    table = sqlnb.cross_validate(tmp_path / "t.csv", "y", by=["ward", "rows"], **given).subgroups
    assert table[["ward", "rows_", "rows"]].to_numpy().tolist() == [
        [9, "a", 34],
        [9, "b", 66],
        [10, "a", 33],
        [10, "b", 67],
    ]


def test_too_many_subgroups_or_no_such_column_is_refused():
    rows = simple(rows=600)
    model = sqlnb.fit(rows, "y", method="naive")
    with pytest.raises(sqlnb.LimitError, match='"height" makes more than 500 subgroups'):
        model.evaluate(rows, by="height")
    with pytest.raises(sqlnb.DataError, match='Did you mean "colour"'):
        model.evaluate(rows, by="color")
