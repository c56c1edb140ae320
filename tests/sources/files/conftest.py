import pytest

from sqlnb.sources.files import FileOptions, read_files


@pytest.fixture
def read(con):
    """The header and rows of some files."""

    def table_of(path, text_columns=(), **options):
        table = read_files(con, path, FileOptions(**options), text_columns)
        return [tuple(table.relation.columns), *table.relation.fetchall()]

    return table_of
