"""The `sqlnb` command."""

import gc
import io
import sys

from sqlnb.cli import verbs  # noqa: F401 (importing them registers them)
from sqlnb.cli.app import app
from sqlnb.cli.flags import in_flags
from sqlnb.errors import Error
from sqlnb.present.document import printable_lines


def main() -> None:
    gc.set_threshold(100_000)  # or a tenth of a command's time goes on searching what it imports
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="sqlnb")
    except (Error, OSError) as error:
        sys.exit(f"Error: {printable_lines(in_flags(str(error)))}")
