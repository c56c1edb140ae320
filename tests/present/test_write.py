import os

import pytest

import sqlnb
from sqlnb.errors import DataError, OptionError
from sqlnb.present.write import replacing, write_texts
from tests.helpers import PENGUINS, disk_of


def test_an_interrupt_leaves_no_file(tmp_path):
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "out.html") as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert not os.listdir(tmp_path)


def test_replacing_keeps_the_mode_and_follows_a_link(put, tmp_path):
    path, link = put("old"), tmp_path / "link.csv"
    path.chmod(0o640)
    link.symlink_to(path)
    with replacing(link) as draft:
        draft.write_text("new")
    assert path.read_text() == "new" and path.stat().st_mode & 0o777 == 0o640


def test_a_folder_is_written_whole_or_not_at_all(put, tmp_path):
    old = put("old", "models/first.sql")
    texts = {"first.sql": "new", "second.sql": "long" * 1000}
    for folder in (old.parent, tmp_path / "new" / "models"):
        with pytest.raises(DataError, match="too large"), disk_of(1000):
            write_texts(folder, texts)
    assert sorted(tmp_path.rglob("*")) == [old.parent, old] and old.read_text() == "old"
    assert [path.read_text() for path in write_texts(old.parent, texts)] == list(texts.values())


def test_saving_to_a_full_disk_keeps_the_backup(put, tmp_path, monkeypatch):
    model = sqlnb.fit(PENGUINS, "species", method="naive")
    backup = put("old", "backup.duckdb")
    for room in (100, 20_000, 500_000):  # for no header, for no log, and for the log alone
        with pytest.raises(DataError, match=r"backup\.duckdb.*too large"), disk_of(room):
            model.save(backup, replace=True)
    monkeypatch.setenv("HOME", str(tmp_path))
    with pytest.raises(OptionError, match="exists already"):
        model.save("~/backup.duckdb")
    assert backup.read_text() == "old" and os.listdir(tmp_path) == [backup.name]


def test_a_database_with_a_log_is_not_replaced(put):
    put("changes", "other.duckdb.wal")
    with pytest.raises(OptionError, match="in use"), replacing(put("old", "other.duckdb")):
        pass
