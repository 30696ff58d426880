from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.course.dates import read_moment
from regkit.errors import RegkitError

HOME = ZoneInfo("America/Los_Angeles")


@pytest.mark.parametrize(
    ("text", "utc"),
    [
        ("2027-02-01 23:59:00 -0500", "2027-02-02 04:59"),
        ("2027-02-01T23:59+05:30", "2027-02-01 18:29"),
        ("2027-02-01 23:59 PST", "2027-02-02 07:59"),
        ("2027-02-01 11:59 PM", "2027-02-02 07:59"),
        ("2027-07-01 11:59 p.m.", "2027-07-02 06:59"),
        ("2027-02-01 12:30pm UTC", "2027-02-01 12:30"),
        ("2027-02-01 17:00 GMT+3", "2027-02-01 14:00"),
        ("Friday 5 March 2027 at 5pm europe/london", "2027-03-05 17:00"),
        ("March 5th, 2027, 5 PM", "2027-03-06 01:00"),
        ("13/02/2027 09:00", "2027-02-13 17:00"),
        ("2027-02-01", "2027-02-02 07:59:59"),
        ("2027-11-07 01:30 PDT", "2027-11-07 08:30"),
    ],
)
def test_a_date_is_read_rightly(text, utc):
    assert read_moment(text, HOME) == datetime.fromisoformat(utc).replace(tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("2027-02-01 17:00 America/New_Yrok", "Did you mean 'America/New_York'"),
        ("2027-07-01 17:00 PST", "on PDT that day"),
        ("2027-02-01 17:00 CST", "not CST"),
        ("01/02/2027 17:00", "02 January or 01 February"),
        ("2027-03-14 02:30", "does not exist"),
        ("2027-11-07 01:30", "comes twice"),
        ("2027-02-01 12:00 AM", "start or end"),
        ("2027-02-01 13:00 PM", "no such time"),
        ("2027-02-30", "not a date"),
        ("Friday 1 February 2027", "is a Monday"),
        ("5 March 17:00", "year"),
        ("March 2027", "could be"),
        ("2027-02-01 1700", "not clear"),
        ("2027-02-01 EST", "zone|not a date"),
    ],
)
def test_a_doubtful_date_is_refused(text, cause):
    with pytest.raises(RegkitError, match=cause):
        read_moment(text, HOME)


@given(
    st.datetimes(datetime(2020, 1, 2), datetime(2040, 1, 1), timezones=st.just(UTC)),
    st.sampled_from(["Asia/Kathmandu", "America/St_Johns", "Europe/Dublin"]),
    st.sampled_from(["%Y-%m-%d %H:%M:%S %z", "%d %B %Y %H:%M:%S%z"]),
)
def test_a_written_moment_reads_back(moment, zone, spelling):
    text = moment.astimezone(ZoneInfo(zone)).strftime(spelling)
    assert read_moment(text, HOME) == moment.replace(microsecond=0)
