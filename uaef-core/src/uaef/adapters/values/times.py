"""Times, as logs and spreadsheets write them."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any

_NUMERIC_DATE = re.compile(r"\s*(\d{1,2})([/.-])(\d{1,2})\2(\d{2,4})\b")
_NUMBER = re.compile(r"\d+(\.\d+)?")
_CLOCK = re.compile(r"(?:(\d{1,2}):)?(\d{1,2}):(\d\d(?:\.\d+)?)")
_WITHIN_THE_HOUR = re.compile(
    r"([^:]*[ T][0-9]{1,2}):([0-5][0-9])(?::([0-5][0-9])(?:\.([0-9]+))?)?"
    r"((?: ?[AaPp][Mm])?(?: [A-Z]{3,4}|Z| ?[+-][0-9]{2}:?[0-9]{2})?)"
)
_LONGEST = 60  # characters
_EXCEL_DAYS = (30_000, 60_000)
_EXCEL_EPOCH = datetime(1899, 12, 30)
_UNIX_EPOCH = datetime(1970, 1, 1)
_EPOCH_SECONDS = (1e8, 1e10)
_FILLERS = (datetime(2000, 1, 1), datetime(2004, 3, 3))


def day_order(times: Iterable[Any], note: Callable[[str], None]) -> bool | None:
    """Whether these dates put the day before the month, if they show it. A guess is noted."""
    dates = [date for time in times if (date := _NUMERIC_DATE.match(str(time)))]
    if not dates:
        return None
    if shown := set(map(_shows_day_first, dates)) - {None}:
        if len(shown) > 1:
            note("Some dates put the day first and others the month, so the unclear were left out.")
        return shown.pop() if len(shown) == 1 else None
    if any(map(_may_open_with_year, dates)):
        # Conversations are days apart, not decades, so the year is the part that hardly changes.
        opening, closing = (
            max(parts) - min(parts) for parts in ([int(d[n]) for d in dates] for n in (1, 4))
        )
        if opening == closing or min(opening, closing) > 1:
            return None
        order = "day, month, year" if closing < opening else "year, month, day"
        note(f"Dates with a year of two digits were read as {order}.")
        return closing < opening
    if any(date[2] == "." and int(date[1]) != int(date[3]) for date in dates):
        note("Dates such as 01.02.2025 were read with the day first, as none shows the order.")
        return True
    return None


def _shows_day_first(date: re.Match[str]) -> bool | None:
    if int(date[1]) > 12:
        return None if _may_open_with_year(date) else True
    return False if int(date[3]) > 12 else None


def _may_open_with_year(date: re.Match[str]) -> bool:
    """25/03/31 is in 2025 or in 2031."""
    return len(date[4]) == 2 and int(date[1]) > 12 and 0 < int(date[4]) <= 31 and date[1] != date[4]


def read_time(value: Any, day_first: bool | None = None) -> datetime | None:
    """The moment that a value names; None if it names none, or two (01/02/2024)."""
    if isinstance(value, datetime):
        return value
    text = str(value).strip()
    try:
        if text[4:5] == "-":
            return datetime.fromisoformat(text)
        if _NUMBER.fullmatch(text):
            return _counted_time(float(text))
    except (ValueError, OverflowError):
        pass
    return _spelt_time(text, day_first)


def is_clock(value: Any) -> bool:
    """Whether a value is a time of day, or an offset, with no date."""
    return bool(_CLOCK.fullmatch(str(value).upper().removesuffix("AM").removesuffix("PM").strip()))


def moment(value: Any, day_first: bool | None = None) -> float | None:
    """A number that sorts times, and also offsets such as 12.5 or 01:30."""
    text = str(value).strip()
    if _NUMBER.fullmatch(text):
        return float(text)
    if clock := _CLOCK.fullmatch(text):
        return int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + float(clock[3])
    time = read_time(value, day_first)
    if time is None:
        return None
    return time.timestamp() if time.tzinfo else (time - _UNIX_EPOCH).total_seconds()


def _counted_time(number: float) -> datetime | None:
    if _EXCEL_DAYS[0] < number < _EXCEL_DAYS[1]:
        return _EXCEL_EPOCH + timedelta(seconds=round(number * 86_400))
    for per_second in (1, 1e3, 1e6, 1e9):
        if _EPOCH_SECONDS[0] < number / per_second < _EPOCH_SECONDS[1]:
            return datetime.fromtimestamp(number / per_second, UTC)
    return None


def _spelt_time(text: str, day_first: bool | None) -> datetime | None:
    """The parser is slow, so it reads each hour once."""
    if len(text) > _LONGEST:
        return None
    if not (parts := _WITHIN_THE_HOUR.fullmatch(text)):
        return _parsed(text, day_first)
    before, minute, second, fraction, after = parts.groups("")
    hour = _parsed(f"{before}:00:00{after}", day_first)
    microseconds = int(fraction[:6].ljust(6, "0"))
    return hour and hour + timedelta(0, int(minute) * 60 + int(second or 0), microseconds)


@lru_cache(maxsize=4096)
def _parsed(text: str, day_first: bool | None) -> datetime | None:
    from dateutil.parser import parse

    date = _NUMERIC_DATE.match(text)
    year_first = False
    if date and (shown := _shows_day_first(date)) is not None:
        day_first = shown
    elif date and day_first is not None:
        year_first = not day_first and _may_open_with_year(date)
    elif date and int(date[1]) != int(date[3]):
        return None
    day_first = bool(date and day_first)
    try:
        # The parser fills in what is missing, so a whole date is one that no filler changes.
        one, other = (
            parse(
                text, default=filler, dayfirst=day_first, yearfirst=year_first, tzinfos=_known_zone
            )
            for filler in _FILLERS
        )
        return one if one == other else None
    except (ValueError, ArithmeticError):
        return None


def _known_zone(_name: str | None, offset: int | None) -> int | None:
    """An abbreviation such as IST names several zones, so only an offset counts."""
    return offset
