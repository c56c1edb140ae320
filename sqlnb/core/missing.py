"""The one rule for reading a value, whatever the source: what is padding, and what is no value.

sql/features/reading.sql applies it to rows. This applies it to samples, and to what a user types.
"""

import re
import unicodedata

LARGEST = 1e100  # a number this far from zero is missing, since its square would overflow
LONG_NUMBER = 1e15  # from here on, a double may not tell one whole number from the next

# Spaces of other widths. Each is read as a plain space.
ODD_SPACES = "\u00a0\u1680" + "".join(map(chr, range(0x2000, 0x200B))) + "\u202f\u205f\u3000"
# What is trimmed from both ends: white space, and invisible marks that come with pasted text.
PADDING = " \t\n\v\f\r\u200b\u200e\u200f\u2028\u2029\u2060\ufeff"

# What means "no value" among categories and labels, once cleaned.
MISSING_CATEGORIES = (
    *("", "NA", "N/A", "n/a", "<NA>", "NULL", "null", r"\N", "NaN", "nan", "?", "."),
    *("#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"),
)
# The same among numbers. As categories, these further words are often real answers.
MISSING_SPELLINGS = (
    *MISSING_CATEGORIES,
    *("na", "n.a.", "N.A.", "Null", "NAN", "None", "none", "-", "--", "–", "—"),
)

_ODD_SPACE = re.compile(f"[{ODD_SPACES}]")


def clean(text: str) -> str:
    """Text with plain spaces, without padding, and in Unicode's composed form (NFC)."""
    if text.isascii():
        return text.strip(PADDING)
    return unicodedata.normalize("NFC", _ODD_SPACE.sub(" ", text).strip(PADDING))
