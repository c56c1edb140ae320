"""What sqlnb raises and warns. An error says what went wrong, where, and what to do."""

import difflib
import re
import warnings
from collections.abc import Iterable
from pathlib import Path

# The parts of a URL that may hold a secret.
_USER = re.compile(
    r"""
    (?<=://) [^\s/:@"']* (:\S{1,4096})? @
    | (?<![^\s/"']) [^\s/:"']*+ :(?!//) \S{1,4096} @ (?=[^\s/]+/)  # quoted without its scheme
    """,
    re.VERBOSE,
)
_PARAMETERS = re.compile(r"""(?<=[\w/*])\?[\w.%-]+[=&][^\s"']*""")


def hide_credentials(text: str) -> str:
    """The text without the user, the password and the parameters of any URL in it."""
    return _PARAMETERS.sub("?***", _USER.sub("***@", text))


class Error(Exception):
    """The base of every mistake that sqlnb reports."""

    def __init__(self, message: str) -> None:
        super().__init__(hide_credentials(message))


class OptionError(Error, ValueError):
    """An option has a value that cannot be used."""


class DataError(Error, ValueError):
    """The source is absent, unreadable or ambiguous, or holds values that cannot be used."""


class LimitError(DataError):
    """The data is past one of the stated limits."""


class ModelError(Error):
    """A model is absent, already exists, or cannot do what was asked."""


class DatabaseError(Error):
    """The database is locked, read-only, full, corrupt or out of reach."""


class Notice(UserWarning):
    """Something that did not stop the work, but that changes how to read the result."""


def notify(message: str) -> None:
    """Warn with a `Notice`, attributed to the first caller outside this package."""
    import inspect

    package, level = str(Path(__file__).parent), 1
    frame = inspect.currentframe()
    while frame is not None and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(hide_credentials(message), Notice, stacklevel=level)


def choices(wanted: object, known: Iterable[str], most: int = 12) -> str:
    """A sentence that offers the nearest known name, or else lists the first few."""
    names = list(known)
    if near := difflib.get_close_matches(str(wanted), names, n=1):
        return f'Did you mean "{near[0]}"?'
    listed = ", ".join(f'"{name}"' for name in names[:most])
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return f"Choose from {listed}{more}." if names else "There are none."
