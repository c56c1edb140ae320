"""Reading the files that people really have, and writing result files safely."""

from sqlnb.files.options import FileOptions
from sqlnb.files.paths import is_path
from sqlnb.files.read import read_files
from sqlnb.files.table import FileTable
from sqlnb.files.write import replacing, write_file

__all__ = ["FileOptions", "FileTable", "is_path", "read_files", "replacing", "write_file"]
