"""Whether a column holds numbers, booleans or text, judged by its values and not by its source."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from sqlnb.core.missing import LARGEST, LONG_NUMBER, MISSING_CATEGORIES, MISSING_SPELLINGS, clean
from sqlnb.errors import DataError
from sqlnb.features.profile import Profile
from sqlnb.sources import Field

Marks = tuple[str, ...]  # the user's own spellings of "missing"
Rewrites = tuple[tuple[str, str], ...]

_CODE_NAME = re.compile(
    r"(^|[\W_])(?i:id|uuid|guid|mrn|zip|zip_?code|post(al)?[ _]?code)$|[a-z](Id|ID)$|^(?i:id)[\W_]"
)
_PLACE_NAME = re.compile(r"countr|region|continent|market|territor|geo|iso|area", re.I)

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|[-+]?(inf|infinity)", re.I | re.A)
_LEADING_ZERO = re.compile(r"0\d")
_LONG_WHOLE = re.compile(r"[-+]?\d{16,}")
_NEARLY_A_NUMBER = re.compile(r"[<>≤≥~]=?\s*-?[\d.,]+|-?[\d.,]+\s*[+*%]|-?\d+,[\d.,]+")
_WITH_UNIT = re.compile(
    r"-?(?P<money>[$£¥₹€]) ?-?\d{1,3}(,?\d{3})*(\.\d+)?"
    r"|-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?"
    r"|[-+]?(\d+\.?\d*|\.\d+)(?P<unit> ?(%|€|°?[^\W\d_]{1,12}[23²³]?(/[^\W\d_]{1,6}[23²³]?)?|°))"
)
_SHORT_CODE = re.compile(r"[A-Z]{2,5}")
_MIDNIGHT = " 00:00:00"
_DAY = re.compile(rf"\d{{4}}-\d\d-\d\d({_MIDNIGHT})?")
_FALSE = ("false", "f", "no", "n")
_TRUE = ("true", "t", "yes", "y")


def is_named_like_a_code(name: str) -> bool:
    return _CODE_NAME.search(name) is not None


def typed_profile(field: Field, raw: Profile, marks: Marks) -> Profile:
    """Decide how a column is read, from its values as the source has them."""
    if field.family == "boolean":
        return raw.mapped(raw.values, type="boolean")
    if raw.values.dtype != object:
        return as_numbers(raw, marks)
    if field.family in ("list", "nested"):
        return raw
    cells = raw.mapped([_unless(clean(value), marks) for value in raw.values])
    present = cells.mapped([_unless(value, MISSING_SPELLINGS) for value in cells.values])
    if present.distinct and all(value.lower() in ("true", "false") for value in present.values):
        truths = np.array([value.lower() == "true" for value in present.values], dtype=float)
        return present.mapped(truths, type="boolean", missing=marks)
    found = _numbers_in(present, marks)
    if isinstance(found, Profile):
        return found
    return replace(as_text(raw, marks), stray=found)


def as_numbers(raw: Profile, marks: Marks, rewrites: Rewrites = ()) -> Profile:
    """The values that read as finite numbers."""
    values = raw.values
    if values.dtype == object:
        values = np.array([_rewritten(clean(value), rewrites) for value in values], dtype=object)
    numbers = np.asarray(pd.to_numeric(values, errors="coerce"), dtype=float)
    is_marked = np.isin(numbers, pd.to_numeric(list(marks), errors="coerce"))
    finite = np.where((np.abs(numbers) < LARGEST) & ~is_marked, numbers, np.nan)
    column = replace(raw.column, type="number", missing=marks, rewrites=rewrites, cleaned=False)
    if np.array_equal(finite, raw.values):
        return replace(raw, column=column)
    return raw.mapped(finite, **vars(column))


def as_text(raw: Profile, marks: Marks, usual: Marks | None = None) -> Profile:
    """Clean categories. `usual` stands in for the usual spellings of "missing"."""
    values = list(map(clean, raw.values))
    if usual is None:
        usual = _usual_missing(raw.column.name, values)
    missing = dict.fromkeys(("", *usual, *marks))
    present = [value for value in values if value not in missing]
    # A frame has no type for dates, and holds them as midnights.
    are_days = bool(present) and all(map(_DAY.fullmatch, present))
    rewrites = ((_MIDNIGHT, ""),) if are_days else ()
    short = [value for value in present if len(value) <= len("false")]
    booleans = tuple(
        next((value for value in short if value.lower() in words), words[0])
        for words in (_FALSE, _TRUE)
    )
    return raw.mapped(
        [None if value in missing else _rewritten(value, rewrites) for value in values],
        type="text",
        missing=tuple(missing),
        cleaned=True,
        rewrites=rewrites,
        booleans=booleans,
    )


def unit_rewrites(unit: str) -> Rewrites:
    """What leaves a plain number. Amounts, with or without a currency, may group their digits."""
    if unit in ("", "$", "£", "¥", "₹", "€"):
        return tuple((extra, "") for extra in (*unit, ",", " "))
    return ((unit, "e-2" if unit == "%" else ""), (" ", ""))


def has_long_numbers(numbers: np.ndarray) -> bool:
    return bool((np.abs(numbers) >= LONG_NUMBER).any())


def refuse_stray(profile: Profile) -> None:
    if profile.stray is not None:
        name = profile.column.name
        raise DataError(
            f'Column "{name}" is a measurement but holds "{profile.stray}". Correct the value, '
            f'pass na_values=["{profile.stray}"] to treat it as missing, or pass '
            f'kinds={{"{name}": "categorical"}} if these are codes.'
        )


def _numbers_in(present: Profile, marks: Marks) -> Profile | str | None:
    """Text as numbers; or the value that spoils a measurement; or None, for plain categories."""
    is_number = np.array([bool(_NUMBER.fullmatch(value)) for value in present.values], dtype=bool)
    others = list(present.values[~is_number])
    if not present.distinct or _are_codes(present, is_number):
        return None
    if not others:
        return as_numbers(present, marks)
    if is_named_like_a_code(present.column.name):
        return None
    found = _numbers_with_units(present, is_number, marks)
    if found is not None or not is_number.any():
        return found
    numbers = as_numbers(present, marks)
    share = numbers.rows.sum() / present.rows.sum()
    return others[0] if _is_spoilt(numbers, others, share) else None


def _are_codes(present: Profile, is_number: np.ndarray) -> bool:
    """Whether digits would lose something as numbers: leading zeros, or the last of very many."""
    digits = present.values[is_number]
    if any(map(_LEADING_ZERO.match, digits)):
        return True
    long = sum(1 for value in digits if _LONG_WHOLE.fullmatch(value))
    is_category = len(digits) <= 20 or is_named_like_a_code(present.column.name)
    return long > 0 and (is_category or 2 * long >= len(digits))


def _numbers_with_units(
    present: Profile, is_number: np.ndarray, marks: Marks
) -> Profile | str | None:
    """Cells such as `39.1 mm`, `12%` or `$1,250`, which are numbers if the unit never changes."""
    units: dict[str, str] = {}  # each with a cell that has it
    strays = []
    for value in present.values[~is_number]:
        if found := _WITH_UNIT.fullmatch(value):
            units.setdefault((found["money"] or found["unit"] or "").strip(), value)
        else:
            strays.append(value)
        if len(strays) > 3 or len(units) > 3:
            return None
    if not units:
        return None
    rewrites = dict.fromkeys(rewrite for unit in units for rewrite in unit_rewrites(unit))
    numbers = as_numbers(present, marks, tuple(rewrites))
    is_symbol = not any(character.isalpha() for unit in units for character in unit)
    is_code = numbers.whole and all(re.fullmatch(r"\d+[A-Z]+", cell) for cell in units.values())
    if is_code or not (_is_measurement(numbers) or (is_symbol and not strays)):
        return None
    # Beside 500, the k of 1.2k is a multiplier and not a unit.
    has_bare = not is_symbol and any(float(value) for value in present.values[is_number])
    if strays or len(units) > 1 or has_bare:
        return strays[0] if strays else list(units.values())[-1]
    return numbers


def _is_measurement(numbers: Profile) -> bool:
    """A few numbers, as in 1, 2, 3+ or 5 mg, 10 mg, are categories with or without the rest."""
    return not numbers.recurs and numbers.distinct >= 5


def _is_spoilt(numbers: Profile, others: list[str], share: float) -> bool:
    """Whether some text stands among measurements, and not some numbers among categories."""
    if numbers.recurs or (numbers.distinct < 5 and numbers.whole):
        return False
    if all(map(_NEARLY_A_NUMBER.fullmatch, others)):
        return True
    if sum(1 for value in others if re.search(r"\d", value)) > 3:
        return False  # a system of codes, as V45 and E909 are beside 250.01
    if share < 0.5:  # the words for "not asked" may fill most of a column, but they are few
        return numbers.distinct >= 5 * max(len(others), 2)
    return share >= 0.9 or len(others) <= 3 or numbers.distinct >= 5 * len(others)


def _usual_missing(name: str, values: list[str]) -> Marks:
    """The usual spellings, less any that look like the column's other values."""
    others = [value for value in values if value not in MISSING_CATEGORIES]
    codes = list(filter(_SHORT_CODE.fullmatch, others))
    are_codes = 2 * len(codes) > len(others) and not set(codes) <= {"YES", "NO", "POS", "NEG"}
    real = ["NA"] if are_codes or _PLACE_NAME.search(name) else []  # Namibia, or North America
    if 2 * sum(value in ",!:;" for value in others) > len(others):
        real += ["?", "."]
    return tuple(mark for mark in MISSING_CATEGORIES if mark not in real)


def _unless(value: str, missing: Marks) -> str | None:
    return None if value in missing else value


def _rewritten(text: str, rewrites: Rewrites) -> str:
    for old, new in rewrites:
        text = text.replace(old, new)
    return text
