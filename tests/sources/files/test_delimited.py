import gc
import gzip
import json
import tempfile
from pathlib import Path

import pytest

from sqlnb.errors import DatabaseError, DataError, LimitError, Notice, OptionError
from sqlnb.sources import Reading, open_source
from sqlnb.sources.files import FileOptions, read_files
from sqlnb.sources.locations import is_path

pytestmark = pytest.mark.filterwarnings("ignore::sqlnb.errors.Notice")

CLEAN = "city,code,size,ok\nZürich,007,1.5,YES\nNA,012,2.25,NO\nMálaga,345,,YES\nOslo,046,4,NO\n"
TABLE = [tuple(cell or None for cell in line.split(",")) for line in CLEAN.splitlines()]
SAVED_AS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "bom": "\ufeff" + CLEAN,
    **{name: CLEAN.encode(name) for name in ("cp1252", "utf-16", "utf-16-le", "utf-16-be")},
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled cr": CLEAN.replace("\n", "\r\r\n"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no final newline": CLEAN.rstrip(),
    "title": "Sales report\n" + CLEAN,
    "padded title": "Sales,,,\n,,,\n" + CLEAN,
    "title with commas": "Sales, by city\nExported,2024\n\n" + CLEAN,
    "title over semicolons": "Sales, by city\n\n" + CLEAN.replace(",", ";"),
    "comment": "# made by hand\n" + CLEAN,
    "group header": "Where,,What,\n" + CLEAN,
    "sep line": "\ufeffsep=;\n" + CLEAN.replace(",", ";"),
    "blank rows": "\n" + CLEAN.replace("NO\n", "NO\n\n,,,\n , , , \n"),
    "line of spaces": CLEAN.replace("NO\n", "NO\n  \n"),
    "trailing commas": CLEAN.replace("\n", ",,\n"),
    "trailing comma in header": CLEAN.replace("\n", ",\n", 1),
    "trailing comma in rows": CLEAN.replace("\n", ",\n").replace(",\n", "\n", 1),
    "padded header": CLEAN.replace("code", " code "),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_way_of_saving_gives_the_clean_table(read, put, form):
    assert read(put(SAVED_AS[form])) == TABLE


def test_gzip_and_suffixes_in_any_case(read, put):
    assert read(put(gzip.compress(CLEAN.encode("utf-16")), "DATA.CSV.GZ")) == TABLE
    assert all(map(is_path, ["a.CSV", "a.tsv.gz", "*.parquet", "lake/2027"]))
    assert not any(map(is_path, ["customers", "main.customers"]))


def test_guesses_are_announced(read, put):
    with pytest.warns(Notice, match="Windows-1252"):
        read(put(SAVED_AS["cp1252"]))
    with pytest.warns(Notice, match="line 2"):
        read(put(SAVED_AS["title"]))


@pytest.mark.parametrize(
    ("text", "table"),
    [
        ("text\nhi; you\nbye\n", [("text",), ("hi; you",), ("bye",)]),
        ("tags\na;b\nc;d\n", [("tags",), ("a;b",), ("c;d",)]),
        ('a,b\r\n"x\ny",1\r\n', [("a", "b"), ("x\ny", "1")]),
        ('\ufeff"a\nb",c\r\n1,2\r\n', [("a\nb", "c"), ("1", "2")]),
        ("a,b\nx,y\nu,v\nw,z\nq,\n", [("a", "b"), *map(tuple, ["xy", "uv", "wz"]), ("q", None)]),
        (
            "a,b,c\nx,,\ny,,\nz,u,v\n",
            [tuple("abc"), ("x", None, None), ("y", None, None), (*"zuv",)],
        ),
        (",a\n0,x\n1,y\n", [("column1", "a"), ("0", "x"), ("1", "y")]),
        (",a\nr,x\ns,1\n", [("column1", "a"), ("r", "x"), ("s", "1")]),
        ("a,A,a_1\nx,y,z\n", [("a", "A_2", "a_1"), ("x", "y", "z")]),
        ("0,1,y\n5,3,p\n", [("0", "1", "y"), ("5", "3", "p")]),
        ('c1,c0,"x""; --",{{a}}\n1,2,3,4\n', [("c1", "c0", 'x"; --', "{{a}}"), (*"1234",)]),
        ('c,"a;b"\n1,"x;y"\n', [("c", "a;b"), ("1", "x;y")]),
        ("a\n$1€\n", [("a",), ("$1€",)]),
        ("a,b\n", [("a", "b")]),
        ("a,b\nx,y\na,b\n", [("a", "b"), ("x", "y"), ("a", "b")]),
    ],
)
def test_ordinary_files_are_read_as_written(read, put, text, table):
    assert read(put(text)) == table


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("2.25", "2,25"), "(?s)line 3 .*NA,012,2,25,NO.*quotes"),
        (CLEAN.replace(",NO", "", 1), "line 3"),
        (CLEAN + "Total,,7.75,\n", "(?s)Line 6 .*totals row.*skip_footer=1"),
        (CLEAN + "\nAll figures are rough,,,\n", "Line 7 .*footer"),
        (CLEAN + "Source: us\n", "Line 6 .*footer"),
        (CLEAN + "fin\n", "(?s)line 6 .*skip_footer=1"),
        ('a,b\n"x" y,1\n', '(?s)line 2.*quote=""'),
        ("5.1,3.5,setosa\n4.9,3.0,setosa\n", "no header.*column_names.*skip_rows=0"),
        ("x,s,p\nx,y,e\nb,s,p\n", "no header"),
        ("", "empty"),
        ("\ufeff\n,,\n", "empty"),
        (b"a,b\n\x81\x8d,1\n", "encoding"),
    ],
)
def test_refusals_name_the_place_and_the_remedy(read, put, content, message):
    with pytest.raises(DataError, match=message):
        read(put(content))


def test_the_remedies_work(read, put):
    assert read(put(CLEAN + "Total,,7.75,\n\nA note\n,,,\n"), skip_footer=2) == TABLE
    assert read(put(CLEAN + "Total,,7.75,\n"), skip_footer=0)[-1][0] == "Total"
    assert read(put("a,b,c,d\n" + CLEAN), skip_rows=1) == TABLE
    assert read(put("7,3\n1,2\n"), skip_rows=0) == [("7", "3"), ("1", "2")]
    assert read(put(CLEAN.replace(",", "~")), delimiter="~") == TABLE
    assert read(put('a\tb\n"x" y\t1\n'), quote="")[1] == ('"x" y', "1")
    assert read(put("a,b\nмир,1\n".encode("cp1251")), encoding="cp1251")[1] == ("мир", "1")


@pytest.mark.parametrize(
    "options", [{"decimal": ";"}, {"encoding": "klingon"}, {"skip_rows": -1}, {"sheet": "x"}]
)
def test_unusable_options_are_refused(read, put, options):
    with pytest.raises(OptionError):
        read(put(CLEAN), **options)


def test_folders_and_globs_join_drifting_files_in_order(read, put, tmp_path):
    put("a,b\n1,x\n", "it's [new]/zip=007/1.csv")
    put("a,b\n2,y\n", "it's [new]/zip=012/[2].csv")
    put("a,b\n3,y\n", "it's [new]/zip=012/2.csv")
    put("C;A\n1,5;4\n", "it's [new]/zip=a%20b/3.csv")
    put("", "it's [new]/_temporary/4.csv")
    expected = [
        ("a", "b", "zip", "C"),
        ("1", "x", "007", None),
        ("3", "y", "012", None),
        ("2", "y", "012", None),
        ("4", None, "a b", "1.5"),
    ]
    assert read(tmp_path / "it's [new]") == expected
    assert read(tmp_path / "it's [new]/zip*/*.csv") == expected
    assert read(tmp_path / "it's [new]/zip=012/[2].csv") == [("a", "b"), ("2", "y")]


def test_absent_and_mixed_files_are_refused(read, put, tmp_path):
    with pytest.raises(DataError, match="matches no file"):
        read(tmp_path / "nothing.csv")
    put(CLEAN), put("{}", "b.jsonl")
    with pytest.raises(DataError, match="mixes formats"):
        read(tmp_path)


def test_typed_changes_only_columns_that_keep_their_sense(con, put):
    columns = {
        "whole": ("1", " -20", "BIGINT"),
        "late": ("1", "1.7", "DOUBLE"),
        "day": (" 2024-02-29 ", " ", "DATE"),
        "flag": (" true", "false", "BOOLEAN"),
        "zip": ("10", "007", "VARCHAR"),
        "id": ("1", "12345678901234567890", "VARCHAR"),
        "part": ("12E3", "1", "VARCHAR"),
        "answer": ("YES", "NO", "VARCHAR"),
        "sex": ("F", "F", "VARCHAR"),
        "region": ("NA", "1", "VARCHAR"),
        "known": ("1", "2", "VARCHAR"),
    }
    first, last, types = zip(*columns.values())
    path = put("\n".join(map(",".join, [columns, *[first] * 3000, last])))
    table = read_files(con, path, text_columns=["KNOWN"])
    assert table.untyped
    assert tuple(map(str, table.typed().types)) == types
    rows = table.typed().fetchall()
    assert None not in rows[0] and rows[-1][:4] == (-20, 1.7, None, False)


def test_a_sorted_file_is_sampled_evenly_and_repeatably(con, put):
    table = read_files(con, put("n,y\r\n" + "".join(f'{n},"a,b"\r\n' for n in range(100_000))))
    rows = table.draw(1000).fetchall()
    assert table.size == 100_000 and 900 <= len(rows) <= 1100
    assert len({int(n) // 200 for n, _ in rows}) > 400  # chance gives 432 of these 500 stretches
    assert rows == table.draw(1000).fetchall()


def test_a_line_within_a_cell_is_never_sampled_as_a_row(con, put):
    source = open_source(put("text,y\n" + '"one\ntwo, three\nfour",a\n' * 1000), con, Reading())
    sample, whole = source.sample(100, ["text", "y"])
    assert not whole and set(sample.relation.fetchall()) == {("one\ntwo, three\nfour", "a")}


def test_a_small_sample_is_not_fooled_by_a_cycle(con, put):
    table = read_files(con, put("class\n" + "a\nb\n" * 500))
    assert set(table.draw(100).fetchall()) == {("a",), ("b",)}


def test_a_ragged_row_deep_in_a_file_is_refused_by_its_line(read, put):
    path = put("a,b,c\n" + "1,2,3\n" * 100_000 + "1,2,3,4\n1,2,3\n")
    with pytest.raises(DataError, match=f"(?s)line 100,002 of .{path}.*header's 3"):
        read(path)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16-le"])
def test_the_last_rows_can_decide_the_encoding_and_the_line_ends(read, put, encoding):
    text = "n,city\r\n" + f"1,{'x' * 1000}\r\n" * 2500 + "2,Málaga\n3,Zürich\r\n"
    assert read(put(text.encode(encoding)))[-2:] == [("2", "Málaga"), ("3", "Zürich")]


def test_an_unnamed_column_is_kept_only_if_some_row_fills_it(read, put):
    rows = ["a,b,,,", *(f"x,{n},,," for n in range(200))]
    rows[150] = "x,149,,a note,"
    table = read(put("\n".join(rows)))
    assert table[0] == ("a", "b", "column4")
    assert table[150] == ("x", "149", "a note")


ANSWERS = "31,1.5,yes\n45,2.5,no\n28,3.5,yes\n"
IMPORT_IDS = ",".join(['"{""ImportId"":""QID1""}"'] * 3)


@pytest.mark.parametrize(
    ("more", "rows"),
    [
        ("years,mmol/L,\n", ANSWERS),
        ("(y),10^9/L,-\n\n", ANSWERS),
        (f'"Your age,\nin years?",Level,Well?\n{IMPORT_IDS}\n', ANSWERS),
        (f"Colour?,Shape?,Well?\n{IMPORT_IDS}\n", "red,round,yes\nblue,flat,no\n"),
        (",Open-Ended Response,Response\n", "red,round,yes\nblue,flat,no\n"),
    ],
)
def test_rows_that_describe_the_columns_are_left_out(read, put, more, rows):
    path = put("a,b,c\n" + more + rows)
    with pytest.warns(Notice, match="describe the columns.*header_rows=1"):
        table = read(path)
    assert table == read(put("a,b,c\n" + rows, "clean.csv"))
    assert len(read(path, header_rows=1)) > len(table)


@pytest.mark.parametrize("first", ["NA,?,maybe", "refused,refused,no", "A7,1,maybe", "<5,,maybe"])
def test_an_odd_first_row_is_still_data(read, put, first):
    assert len(read(put(f"a,b,c\n{first}\n{ANSWERS}"))) == 5


@pytest.mark.parametrize(
    ("text", "name", "options"),
    [
        (ANSWERS, "a.csv", {}),
        ("\ufeff\n" + ANSWERS.replace("\n", ",\n"), "a.data", {}),
        (ANSWERS.replace(",", " "), "a.data", {}),
        ("age,level,y\n" + ANSWERS, "a.csv", {}),
        ("V1,V2,V3\n" + ANSWERS, "a.csv", {"header_rows": 1}),
        ("|A title\n" + ANSWERS, "a.csv", {"skip_rows": 1}),
    ],
)
def test_columns_can_be_given_their_names(read, put, text, name, options):
    table = read(put(text, name), column_names=["age", "level", "y"], **options)
    assert table == read(put("age,level,y\n" + ANSWERS, "clean.csv"))


@pytest.mark.parametrize("names", [["a", "b"], list("abcd"), list("aAb"), "abc", []])
def test_unusable_column_names_are_refused(read, put, names):
    with pytest.raises(OptionError, match="column_names"):
        read(put(ANSWERS), column_names=names)


@pytest.mark.parametrize(
    ("name", "content", "limit"),
    [
        ("a.csv.gz", lambda: gzip.compress(b"a" * 3_000_000, 1), "2 MB"),
        ("a.csv", lambda: 'a,b\n1,"' + f"{'x' * 999}\n" * 3000 + '"\n2,y\n', "2 MB"),
        ("a.jsonl.gz", lambda: gzip.compress(b'{"a": "' + b"a" * 18_000_000, 1), "16 MB"),
        ("a.jsonl", lambda: '{"a":' * 200 + "1" + "}" * 200, "128 levels"),
        ("a.csv", lambda: ",".join(f"c{n}" for n in range(20_001)), "20,000"),
        ("a.json", lambda: json.dumps(dict.fromkeys(range(20_001), 1)), "20,000"),
    ],
)
def test_a_file_past_a_limit_is_refused_by_that_limit(read, put, name, content, limit):
    with pytest.raises(LimitError, match=limit):
        read(put(content(), name))


def test_a_full_temporary_folder_is_named_as_the_cause(read, put):
    resource = pytest.importorskip("resource")
    path = put(gzip.compress(b"a,b\n" + b"1,2\n" * 100_000), "a.csv.gz")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(DatabaseError, match="TMPDIR"):
        try:
            resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, before[1]))
            read(path)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_refusal_leaves_the_callers_transaction_usable(con, put):
    con.execute("begin; create table work as select 1")
    for path in (put("a,b\n1,2,3\n"), put("junk", "a.parquet"), put('{"a":', "a.jsonl")):
        with pytest.raises(DataError):
            read_files(con, path)
    read_files(con, put(CLEAN)).typed().fetchall()
    con.execute("commit")
    assert con.execute("show tables").fetchall() == [("work",)]


def test_a_copy_is_private_and_lives_as_long_as_the_table(con, put, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    clean = read_files(con, put(CLEAN, "clean.csv"))
    assert clean.paths and not list(tmp_path.glob(".sqlnb-*"))
    table = read_files(con, put(CLEAN.encode("utf-16")), FileOptions())
    [folder] = tmp_path.glob(".sqlnb-*")
    assert Path(folder).stat().st_mode & 0o077 == 0
    del table
    gc.collect()
    assert not folder.exists()


def test_three_thousand_columns(con, put):
    lines = [",".join(f"{cell}{n}" for n in range(3000)) for cell in ("x", "1", "2")]
    assert read_files(con, put("\n".join(lines))).typed().fetchall()[1][-1] == 22999
