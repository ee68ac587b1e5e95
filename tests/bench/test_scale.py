"""The synthetic country that time and memory are measured on."""

from collections import Counter
from itertools import islice

import pytest

from hagm_bench import scale
from hagm_sdk.errors import HagmError


def test_its_addresses_are_distinct_and_its_towns_share_some_streets():
    rows = list(islice(scale.synthetic_country(), 40_000))
    assert len({row.address for row in rows}) == len(rows)
    doors = Counter(row.address.partition("市")[2] for row in rows)
    assert set(doors.values()) == {1, 2, 3}


def test_a_command_that_fails_is_no_measurement(tmp_path):
    with pytest.raises(HagmError, match="neither a model folder"):
        scale._cost("info", "--model", tmp_path)
