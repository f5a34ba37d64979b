from itertools import count

import pytest

from uaef import bursts


@pytest.fixture(autouse=True)
def each_item_takes_a_millisecond(monkeypatch):
    monkeypatch.setattr(bursts, "monotonic", count(step=0.0011).__next__)


@pytest.mark.parametrize("size", range(10))
def test_every_item_comes_once_and_in_order(size):
    assert list(bursts.in_bursts(range(size))) == list(range(size))


def test_it_reads_only_a_little_ahead():
    source = count()
    assert next(bursts.in_bursts(source)) == 0
    assert next(source) == 4


def test_what_came_before_a_fault_is_not_lost():
    def failing():
        yield from range(6)
        raise OSError("the share went away")

    came = []
    with pytest.raises(OSError, match="share"):
        came.extend(bursts.in_bursts(failing()))
    assert came == list(range(6))
