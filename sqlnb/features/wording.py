"""Whether strings are made of words, as titles and names are and identifiers are not."""

import re

import numpy as np

from sqlnb.core.characters import UNSPACED, pattern_of

LOOKED_AT = 1000  # values
LEAST_WORDS = 5  # distinct ones. ORD-000123 and its like have a single word between them

_UNSPACED = re.compile(pattern_of(UNSPACED))
_UNSPACED_PHRASE = re.compile(pattern_of(UNSPACED) + "{4}")
_LETTERS_AND_DIGITS = re.compile(r"[^\W_]+")
_LETTERS = re.compile(r"[^\W\d_]+")
_HEXADECIMAL = re.compile(r"[0-9a-f]+", re.IGNORECASE)


def word_count(text: str) -> float:
    """In a script without spaces, a word has about two characters."""
    return len(text.split()) + (0 if text.isascii() else len(_UNSPACED.findall(text)) / 2)


def usual_tokens(values: np.ndarray) -> str:
    """Words; or characters, where some strings have stretches of text without spaces."""
    some = [value for value in _some(values) if isinstance(value, str)]
    unspaced = sum(1 for value in some if _UNSPACED_PHRASE.search(value))
    return "characters" if 50 * unspaced > len(some) else "words"


def are_worded(values: np.ndarray) -> bool:
    """Whether most of some distinct strings hold a word, and not all the same few."""
    some = [value[:200] for value in _some(values)]
    found = list(map(_words, some))
    is_phrased = 2 * sum(" " in value for value in some) > len(some)
    is_varied = len(set().union(*found)) >= (2 if is_phrased else LEAST_WORDS)
    return is_varied and 2 * sum(map(bool, found)) > len(found)


def _some(values: np.ndarray) -> np.ndarray:
    """An even choice, whatever order the values came in."""
    return values if len(values) <= LOOKED_AT else np.sort(values)[:: len(values) // LOOKED_AT]


def _words(text: str) -> set[str]:
    """Runs of three letters, or of five beside digits, that are not part of a hash."""
    words = set()
    for run in _LETTERS_AND_DIGITS.findall(text):
        if not _HEXADECIMAL.fullmatch(run):
            shortest = 1 if not run.isascii() else 3 if run.isalpha() else 5
            words |= {word for word in _LETTERS.findall(run) if len(word) >= shortest}
    return words
