"""A time is read to the microsecond, however it is spelt."""

from datetime import UTC, datetime, timedelta, timezone

from hypothesis import given
from hypothesis import strategies as st

from uaef.adapters import moment
from uaef.adapters.values.times import read_time

ZONES = [None, UTC, timezone(timedelta(hours=5, minutes=30)), timezone(-timedelta(hours=8))]
TIMES = st.datetimes(datetime(2001, 1, 1), datetime(2060, 1, 1), timezones=st.sampled_from(ZONES))
DATES = st.sampled_from(["%m/%d/%Y", "%b %d, %Y", "%a, %d %B %Y", "%Y/%m/%d"])
CLOCKS = st.sampled_from(["%H:%M:%S.%f", "%I:%M:%S.%f %p", "%H:%M:%S", "%H:%M", "%I:%M%p"])


@given(TIMES, DATES, CLOCKS)
def test_a_spelt_time_is_the_one_that_was_written(time, date, clock):
    time = time if "%f" in clock else time.replace(microsecond=0)
    time = time if "%S" in clock else time.replace(second=0)
    text = time.strftime(f"{date} {clock} %z")
    assert read_time(text, day_first=False) == time
    assert moment(text, day_first=False) == time.replace(tzinfo=time.tzinfo or UTC).timestamp()


def test_a_minute_that_does_not_exist_makes_no_time():
    assert read_time("Mar 14, 2026 10:61") is None
