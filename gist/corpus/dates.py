"""Parsing dates of varying format and precision."""

import datetime
import re
from functools import lru_cache

from dateutil import parser
from dateutil.relativedelta import relativedelta

from gist.corpus.values import DateBasis, Record
from gist.errors import GistError

ParsedDate = tuple[datetime.date, DateBasis]

_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/. ](\d\d?)(?:[-/. ](\d\d?)(?:[T ].*)?)?)?/*", re.ASCII)
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?:[T, ].*)?", re.ASCII)
_RFC_2822_TIME = re.compile(r" \d\d:\d\d:\d\d GMT$")
_SEASON = re.compile(r"(?i)\b(spring|summer|autumn|fall|winter)\b")
_MONTH_RANGE = re.compile(r"(?i)\b([a-z]{3,9})\.?[-–/]{1,2}[a-z]{3,9}\b")
_DEFAULTS = (datetime.datetime(1004, 1, 1), datetime.datetime(1008, 3, 2))
_MIN_YEAR = 1450
_MAX_YEARS_AHEAD = 5  # journal issues can have future dates


def parse_date_with_basis(text: str, day_first: bool | None = None) -> ParsedDate:
    """Parse `text`; a year or a month gives its first day. `day_first` disambiguates 01/02/2024."""
    parsed = _try_parse(_RFC_2822_TIME.sub("", text.strip()), day_first) if len(text) < 80 else None
    if not parsed or not _MIN_YEAR <= parsed[0].year <= datetime.date.today().year + _MAX_YEARS_AHEAD:
        raise GistError(f"Cannot parse the date “{text[:40]}”. Write it like 2024-03-31, 2024-03 or 2024.")
    return parsed


def try_set_date(record: Record, text: str) -> bool:
    """Set the date of `record` if `text` is a valid date, and return whether it is."""
    try:
        record.date, record.date_basis = parse_date_with_basis(text.strip())
    except GistError:
        return False
    return True


def get_period_end(start: datetime.date, basis: DateBasis) -> datetime.date:
    """Return the last day of the year, month or day that begins at `start`."""
    if basis == DateBasis.DAY:
        return start
    return start + relativedelta(month=12 if basis == DateBasis.YEAR else None, day=31)


def infer_day_first(texts: list[str]) -> bool | None:
    """Infer the day-month order from unambiguous `texts`, such as 31/03/2024; None if undetermined."""
    matches = [match for text in texts if (match := _YEAR_LAST.fullmatch(text))]
    orders = {int(match[1]) > 12 for match in matches if max(int(match[1]), int(match[3])) > 12}
    return orders.pop() if len(orders) == 1 else None


@lru_cache(maxsize=20_000)
def _try_parse(text: str, day_first: bool | None) -> ParsedDate | None:
    try:
        if match := _YEAR_FIRST.fullmatch(text):
            year, month, day = (int(part or 0) for part in match.groups())
            basis = DateBasis.DAY if day else DateBasis.MONTH if month else DateBasis.YEAR
            return datetime.date(year, month or 1, day or 1), basis
        if match := _YEAR_LAST.fullmatch(text):
            day_first = _resolve_day_first(match, day_first)
        # A component that differs between the two defaults is missing from `text`.
        text = _MONTH_RANGE.sub(r"\1", _SEASON.sub("", text))
        parsed, alternative = (
            parser.parse(text, default=default, dayfirst=bool(match and day_first), ignoretz=True)
            for default in _DEFAULTS
        )
    except ValueError, ArithmeticError:
        return None
    if parsed.year != alternative.year or (text.isdigit() and len(text) != 8):
        return None
    if parsed.month != alternative.month:
        return datetime.date(parsed.year, 1, 1), DateBasis.YEAR
    return parsed.date(), DateBasis.DAY if parsed.day == alternative.day else DateBasis.MONTH


def _resolve_day_first(match: re.Match[str], day_first: bool | None) -> bool:
    first, second = int(match[1]), int(match[3])
    if max(first, second) > 12 or first == second:
        return first > 12
    if day_first is None and match[2] != ".":  # with dots the day always comes first
        raise GistError(f"The date “{match[0]}” has an ambiguous day-month order. Write it like 2024-03-31.")
    return day_first is not False
