"""Reading the files that people really have."""

from sqlnb.sources.files.options import FileOptions
from sqlnb.sources.files.paths import is_path
from sqlnb.sources.files.read import read_files
from sqlnb.sources.files.table import FileTable

__all__ = ["FileOptions", "FileTable", "is_path", "read_files"]
