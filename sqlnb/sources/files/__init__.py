"""Reading the files that people really have."""

from sqlnb.sources.files.options import FileOptions
from sqlnb.sources.files.read import read_files
from sqlnb.sources.files.table import FileTable

__all__ = ["FileOptions", "FileTable", "read_files"]
