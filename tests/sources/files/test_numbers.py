import pytest

from sqlnb.errors import DataError, Notice


@pytest.fixture
def column(read, put):
    def cells_read(cells, delimiter, **options):
        lines = [f"x{delimiter}y", *(f'"{cell}"{delimiter}a' for cell in cells)]
        return [row[0] for row in read(put("\n".join(lines)), **options)[1:]]

    return cells_read


@pytest.mark.parametrize(
    ("delimiter", "written", "plain"),
    [
        (";", ["1.234,5", " 2,5 ", "NA", " ? ", "1.000"], ["1234.5", "2.5", "NA", " ? ", "1000"]),
        (";", ["1,234", "5"], ["1.234", "5"]),
        (";", ["1.234", "0.5"], ["1.234", "0.5"]),
        (";", ["1,5E-3", ",5"], ["1.5E-3", ".5"]),
        (";", ["1 234,5 €", "-1\u202f000 €"], ["1234.5", "-1000"]),
        (";", ["1,5", "2,5", "<0,1"], ["1.5", "2.5", "<0,1"]),
        (",", ["1,234", "12,34,567"], ["1234", "1234567"]),
        (",", ["1.234", "007"], ["1.234", "007"]),
        (",", ["1'234.5"], ["1234.5"]),
        (",", ["$1,200.50", "($3)", "-$4", "$-5"], ["1200.50", "-3", "-4", "-5"]),
        (",", ["−2"], ["-2"]),
        (",", ["3.5-"], ["-3.5"]),
        (",", ["12%", "-0.5 %"], ["0.12", "-0.005"]),
        (",", ["1-2", "red, 5", "1,2,3", "1,000"], ["1-2", "red, 5", "1,2,3", "1,000"]),
    ],
)
def test_local_numbers_become_plain(column, delimiter, written, plain):
    assert column(written, delimiter) == plain


@pytest.mark.parametrize(("delimiter", "cell"), [(";", "1.234"), ("\t", "1.234"), ("\t", "1,234")])
def test_an_ambiguous_number_needs_the_decimal_option(column, delimiter, cell):
    with pytest.raises(DataError, match=f'Column "x".*"{cell}".*decimal='):
        column([cell, "5"], delimiter)
    other = "," if cell[1] == "." else "."
    assert column([cell], delimiter, decimal=cell[1]) == ["1.234"]
    assert column([cell], delimiter, decimal=other) == ["1234"]


def test_other_columns_settle_an_ambiguous_number(read, put):
    assert read(put("a;b\n1.234;0,5\n"))[1] == ("1234", "0.5")
    assert read(put("a;b\n1,234;0.5\n"))[1] == ("1234", "0.5")


@pytest.mark.parametrize("cells", [["1,5", "2.5"], ["$1", "€2"]])
def test_mixed_formats_are_refused_unless_the_column_is_text(column, cells):
    with pytest.raises(DataError, match='Column "x"'):
        column(cells, ";")
    assert column(cells, ";", text_columns=["X"]) == cells


def test_decimal_commas_between_commas_are_announced(column):
    with pytest.warns(Notice, match="decimal comma"):
        assert column(["1,5", "39,1"], ",") == ["1.5", "39.1"]


def test_several_choices_are_not_a_number(column):
    with pytest.warns(Notice, match='several choices.*decimal=","'):
        assert column(["1,2", "3", "2,4"], ",") == ["1,2", "3", "2,4"]
    assert column(["1,2", "3"], ",", decimal=",") == ["1.2", "3"]
    assert column(["2,1", "3", "1,2,4"], ";") == ["2,1", "3", "1,2,4"]


def test_one_row_anywhere_in_a_large_file_decides_as_in_a_small_one(read, put):
    def file_with(row, usual):
        rows = [f"{usual}{'x' * 100}\n"] * 25_000
        rows[12_345] = f"{row}x\n"
        return put(f"a{usual[-1]}b{usual[-1]}c\n" + "".join(rows))

    assert read(file_with('"1,200",2,', "900,1,"))[12_346][0] == "1200"
    assert read(file_with("1,5;1.234;", "7,5;12;"))[12_346][:2] == ("1.5", "1234")
    with pytest.raises(DataError, match=r"mixes \$ and €"):
        read(file_with("€5,2,", "$9,1,"))
    with pytest.raises(DataError, match="holds both"):
        read(file_with("1.5;2;", "7,5;1;"))
    with pytest.raises(DataError, match="decimal="):
        read(file_with("1.234;2;", "7;1;"))
