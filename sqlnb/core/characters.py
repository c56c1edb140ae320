"""What words are made of, as ranges of code points.

Each engine knows another version of Unicode, and so differs on what a letter is. These ranges
are the same everywhere: outside ASCII, whatever is not listed here is part of a word.
"""

Ranges = tuple[tuple[int, int], ...]


def _ranges(listed: str) -> Ranges:
    ends = (item.split("-") for item in listed.split())
    return tuple((int(pair[0], 16), int(pair[-1], 16)) for pair in ends)


# Scripts that put no spaces between words.
UNSPACED = _ranges(
    "0E01-0E3A 0E40-0E4E 0E81-0ECE"  # Thai and Lao
    " 1000-103F 1050-109F 1780-17D3"  # Burmese and Khmer
    " 3005-3007 3041-309F 30A1-30FA 30FC-30FF 31F0-31FF FF66-FF9F"  # kana, and signs of repetition
    " 3400-4DBF 4E00-9FFF F900-FAFF 20000-3FFFF"  # Chinese characters
)
# Each is a token. A skin tone is not among them, and a flag is a pair of letters.
EMOJI = _ranges("231A-23FF 25A0-27BF 2B00-2BFF 1F000-1F1E5 1F200-1F3FA 1F400-1FAFF")
FLAG_LETTERS = _ranges("1F1E6-1F1FF")
# Punctuation, symbols, and characters that cannot be seen.
SEPARATORS = _ranges(
    "0000-002F 003A-0040 005B-005E 0060 007B-00A9 00AB-00B4 00B6-00B9 00BB-00BF 00D7 00F7"
    " 037E 0387 055A-055F 0589-058F 05BE 05C0 05C3 05F3-05F4"  # Greek, Armenian and Hebrew
    " 0600-060F 061B-061F 066A-066D 06D4 0964-0965 0970"  # Arabic and Devanagari
    " 0E3F 0E4F 0E5A-0E5B 0F01-0F17 104A-104F 1360-1368 1680 17D4-17DB 1800-180F"
    " 2000-2BFF 2E00-2FFF 3000-3004 3008-3020 3030 303D 30A0 30FB 3200-33FF D800-F8FF"
    " FE00-FE6F FEFF-FF0F FF1A-FF20 FF3B-FF40 FF5B-FF65 FFE0-FFFF 1F000-1FBFF 40000-10FFFF"
)
# Text of only these is composed already, and holds none of the above but separators.
SIMPLE = _ranges(
    "0001-02FF 0388-03CE 0400-0482 05D0-05EA 0621-064A 0900-093B 093D-094F 0964-0965"
    " 1EA0-1EFF 2010-20CF AC00-D7A3"
)

# East Asian text often has these wide digits and letters, which are read as the narrow ones.
NARROW = "0123456789abcdefghijklmnopqrstuvwxyz"
WIDE = "".join(chr(ord(character) + 0xFEE0) for character in NARROW)

LONGEST_RUN = 200  # only so many characters of one word are cut into shorter tokens


def pattern_of(ranges: Ranges) -> str:
    """A regular expression for one character of some ranges."""
    listed = (chr(low) + f"-{chr(high)}" * (high > low) for low, high in ranges)
    return f"[{''.join(listed)}]"


def _all_but(ranges: Ranges) -> Ranges:
    gaps = []
    start = 0
    for low, high in sorted(ranges):
        if low > start:
            gaps.append((start, low - 1))
        start = max(start, high + 1)
    return tuple(gaps)


_FLAG = pattern_of(FLAG_LETTERS) * 2
_SPACED = pattern_of(_all_but((*SEPARATORS, *UNSPACED)))

# Regular expressions, in the syntax that all the engines share.
RUN = f"{_FLAG}|{pattern_of(EMOJI)}|{pattern_of(UNSPACED)}+|{_SPACED}+"
STARTS_UNSPACED = f"^{pattern_of(UNSPACED)}"
NOT_SIMPLE = f"[^{pattern_of(SIMPLE)[1:]}"
BETWEEN_RUNS = f"[^ {_SPACED[1:]}+"  # in simple text, apart from spaces
