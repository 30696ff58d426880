import pytest

from regkit.common.formats import DamagedFileError, stored_fields
from regkit.errors import RegkitError


def read(content):
    with stored_fields(content, 2, "Fetch it again.", name="notes.json") as stored:
        return stored["notes"]


@pytest.mark.parametrize("number", [1, 2])
def test_this_format_and_older_ones_open(number):
    assert read(b'{"format": %d, "notes": 7}' % number) == 7


def test_a_newer_format_is_not_taken_for_damage():
    with pytest.raises(RegkitError, match=r"notes\.json is from a newer regkit") as caught:
        read(b'{"format": 3}')
    assert not isinstance(caught.value, DamagedFileError)


@pytest.mark.parametrize(
    "content", [b"", b"\xff", b"[]", b'{"notes": 7}', b'{"format": "1"}', b'{"format": 1}']
)
def test_damage_is_named_with_the_way_out(content):
    with pytest.raises(DamagedFileError, match=r"notes\.json is damaged .* Fetch it again"):
        read(content)
