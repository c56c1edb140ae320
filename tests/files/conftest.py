import duckdb
import pytest

from sqlnb.files import FileOptions, read_files


@pytest.fixture
def con():
    with duckdb.connect() as connection:
        yield connection


@pytest.fixture
def put(tmp_path):
    """Write text or bytes to a file, and return its path."""

    def write(content, name="data.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(con):
    """The header and rows of some files."""

    def table_of(path, text_columns=(), **options):
        table = read_files(con, path, FileOptions(**options), text_columns)
        return [tuple(table.relation.columns), *table.relation.fetchall()]

    return table_of
