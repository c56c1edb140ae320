"""Private folders for intermediate files."""

import shutil
import tempfile
import weakref
from pathlib import Path
from uuid import uuid4

import duckdb

from sqlnb.engine.templates import Sql, quoting


class Workspace:
    """A private folder for intermediate files, removed when this object is."""

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="sqlnb-"))
        self.remove = weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)

    def write(self, relation: duckdb.DuckDBPyRelation) -> Sql:
        """Store some rows, and return the SQL that reads them back."""
        path = str(self.folder / f"{uuid4().hex}.parquet")
        relation.to_parquet(path)
        return Sql(f"read_parquet({quoting('duckdb').string(path)}, hive_partitioning = false)")
