import datetime

import openpyxl
import pytest

from sqlnb.errors import DataError, Notice, OptionError


@pytest.fixture
def book(tmp_path):
    def save(**sheets):
        workbook = openpyxl.Workbook()
        for name, rows in sheets.items():
            sheet = workbook.create_sheet(name)
            for row in rows:
                sheet.append(row)
        workbook.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return save


def test_cells_become_their_text(read, book):
    day, moment = datetime.date(2024, 1, 31), datetime.datetime(2024, 1, 31, 9, 30)
    path = book(data=[list("abcdefgh"), [3, 1.5, "007", True, day, moment, "#N/A", None]])
    texts = ("3", "1.5", "007", "true", "2024-01-31", "2024-01-31 09:30:00", "#N/A", None)
    assert read(path)[1] == texts


def test_titles_and_blank_rows_are_left_out(read, book):
    path = book(data=[["Report"], [], ["a", "b\n(kg)"], ["x", 1], [], ["y", 2]])
    with pytest.warns(Notice, match="line 3"):
        assert read(path) == [("a", "b\n(kg)"), ("x", "1"), ("y", "2")]


def test_a_table_away_from_the_corner(read, book):
    path = book(data=[[], [None, None, "a", "b"], [None, None, "1,5", 1.234]])
    assert read(path, decimal=",") == [("a", "b"), ("1.5", "1.234")]


def test_a_cell_merged_down_a_column_holds_for_each_row(read, book):
    path = book(data=[[], [None, "a", "b"], [None, "x", 1], [None, None, 2], [None, None, 3]])
    workbook = openpyxl.load_workbook(path)
    workbook["data"].merge_cells("B3:B4")
    workbook.save(path)
    assert read(path)[1:] == [("x", "1"), ("x", "2"), (None, "3")]


def test_a_totals_row_is_refused(read, book):
    path = book(data=[["a", "b"], ["x", 1], ["y", 2], ["z", 3], ["Total", 6]])
    with pytest.raises(DataError, match=r"Line 5 .*totals"):
        read(path)
    assert read(path, skip_footer=1)[-1] == ("z", "3")


def test_only_several_tables_need_the_sheet_option(read, book):
    table = [["a", "b"], [1, 2]]
    assert read(book(notes=[["Read me"]], data=table))[1] == ("1", "2")
    path = book(old=table, new=[["a", "b"], [3, 4]])
    with pytest.raises(DataError, match=r'"old", "new".*sheet='):
        read(path)
    assert read(path, sheet="New")[1] == ("3", "4")
    with pytest.raises(OptionError, match='Did you mean "new"'):
        read(path, sheet="neww")


def test_empty_and_damaged_workbooks_are_refused(read, book, put):
    with pytest.raises(DataError, match="empty"):
        read(book())
    with pytest.raises(DataError, match="as a workbook"):
        read(put("a,b\n", "fake.xlsx"))


def test_a_stray_note_beside_a_late_row_is_read(read, book):
    rows = [["a", "b"], *(["x", n] for n in range(200))]
    rows[150] += [None, "check this"]
    table = read(book(data=rows))
    assert table[0] == ("a", "b", "column4") and table[150][2] == "check this"
