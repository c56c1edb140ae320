"""Which columns hold dates, and how their text is read. sql/features/dates.sql reads it."""

import re
from dataclasses import replace

from sqlnb.core.specs import Column
from sqlnb.features.profile import Profile
from sqlnb.sources import Field

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

# These match lower-case text, in the syntax that Python and all three engines share.
_MONTH = f"(?:[0-9][0-9]?|{'|'.join(MONTHS)})"
_YEAR_FIRST = "[0-9]{4}[-/.][0-9][0-9]?[-/.][0-9][0-9]?"
_YEAR_LAST = f"{_MONTH}[-/. ]{_MONTH}(?:[-/. ]|, )(?:[0-9]{{4}}|[0-9][0-9])"
_CLOCK = "[0-9][0-9]?:[0-9][0-9](?::[0-9][0-9](?:[.][0-9]+)?)?(?: ?[ap]m)?"
LOCAL_TIME = f"^(?:{_YEAR_FIRST}|{_YEAR_LAST})(?:[ t]{_CLOCK})?"
ZONE = "^ ?(?:z|utc|[-+][0-9][0-9](?::?[0-9][0-9])?)$"

_WRITTEN = re.compile(f"{LOCAL_TIME}(?:{ZONE[1:]})?", re.IGNORECASE)
_FIELDS = re.compile(r"([0-9]+|[a-z]{3})\W+([0-9]+|[a-z]{3})\W+([0-9]+)", re.IGNORECASE)


def date_column(field: Field, profile: Profile) -> Column | None:
    """How to read a column as dates. Text is not, if the day could be first or second."""
    column = replace(profile.column, type="time", rewrites=())
    if field.family == "time":
        is_date = field.sql_type.upper().startswith(("DATE", "TIMESTAMP"))
        return column if is_date else None
    if profile.column.type != "text" or not profile.distinct:
        return None
    orders = {True, False}  # whether the day may come first
    has_year_last = False
    for value in profile.values:
        fields = _WRITTEN.fullmatch(value) and _FIELDS.match(value)
        if not fields:
            return None
        first, second, third = fields.groups()
        if len(first) == 4:
            orders &= {True, False} if _are_month_and_day(second, third) else set()
            continue
        has_year_last = True
        orders -= set() if _are_month_and_day(second, first) else {True}
        orders -= set() if _are_month_and_day(first, second) else {False}
    if not orders or (has_year_last and len(orders) > 1):
        return None
    return replace(column, day_first=has_year_last and orders.pop())


def _are_month_and_day(month: str, day: str) -> bool:
    is_month = not month.isdigit() or 1 <= int(month) <= 12
    return is_month and day.isdigit() and 1 <= int(day) <= 31
