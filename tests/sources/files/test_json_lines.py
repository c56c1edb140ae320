import gzip

import pytest

from sqlnb.errors import DataError


def test_types_and_keys_that_change_late_are_kept(read, put):
    early = '{"x": 1, "code": 1, "tags": ["a"], "at": "2024-01-31T09:00:00Z", "id": 1}\n'
    late = '{"x": 1.7, "code": "007", "tags": [], "new": true, "id": 123456789012345678901234}\n'
    table = read(put(early * 30_000 + late, "a.jsonl"))
    assert table[0] == ("x", "code", "tags", "at", "id", "new")
    assert table[1] == (1.0, "1", ["a"], "2024-01-31T09:00:00Z", "1", None)
    assert table[-1] == (1.7, "007", [], None, "123456789012345678901234", True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_encodings_gzip_and_drifting_files(read, put, tmp_path, encoding):
    put('{"a": 1}\r\n\r\n'.encode(encoding), "1.jsonl")
    put(gzip.compress('{"b": "é", "A": 2.5}'.encode(encoding)), "2.jsonl.gz")
    assert read(tmp_path) == [("a", "b"), (1.0, None), (2.5, "é")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": 1}\n{"a": oops}\n{"a": 3}\n', "line 2 "),
        ('{"a": 1, "a": 2}\n', "repeated"),
        ("1\n2\n", "JSON object"),
        ("\n", "empty"),
    ],
)
def test_refusals(read, put, text, message):
    with pytest.raises(DataError, match=message):
        read(put(text, "a.jsonl"))


def test_a_key_that_is_a_number_here_and_text_there_has_one_spelling(read, put):
    text = '{"y": 1.0}\n{"y": 0.0}\n{"y": "1"}\n{"y": "0"}\n'
    assert read(put(text, "a.jsonl"))[1:] == [(1,), (0,), (1,), (0,)]
