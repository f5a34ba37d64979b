from itertools import chain, permutations, product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from uaef.metrics.agentic.matching import Matcher, json_key, same_json
from uaef.metrics.agentic.pairing import best_pairing, longest_in_order
from uaef.models import ToolCall

values = st.recursive(
    st.sampled_from([0, 1, 1.0, True, False, "1", None]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=3,
)
calls = st.lists(
    st.builds(
        ToolCall,
        name=st.sampled_from("fg"),
        arguments=st.dictionaries(st.sampled_from("xy"), st.sampled_from([1, 1.0, True])),
    ),
    max_size=5,
)


@pytest.mark.parametrize(
    ("left", "right", "same"),
    [
        (1, 1.0, True),
        ({"a": 1, "b": [2]}, {"b": [2.0], "a": 1}, True),
        (1, "1", False),
        (1, True, False),
        ({"a": [{"b": 0}]}, {"a": [{"b": False}]}, False),
        ("007", 7, False),
        ([1, 2], [2, 1], False),
        ({"a": None}, {}, False),
        ([], {}, False),
        ([False, 1], 1, False),
    ],
)
def test_json_equality(left, right, same):
    assert same_json(left, right) is same_json(right, left) is same
    assert (json_key(left) == json_key(right)) is same


@given(values, values)
def test_keys_agree_with_equality(left, right):
    assert (json_key(left) == json_key(right)) == same_json(left, right)


@given(st.integers(1, 5), st.integers(1, 5), st.data())
def test_pairing_is_as_good_as_trying_all(rows, columns, data):
    cell = st.sampled_from([0, 0.25, 1 / 3, 0.5, 1])
    worth = [[data.draw(cell) for _ in range(columns)] for _ in range(rows)]
    best = max(
        sum(worth[r][c] for r, c in enumerate(order) if r < rows and c < columns)
        for order in permutations(range(max(rows, columns)))
    )
    pairs = best_pairing(worth)
    assert len({r for r, _ in pairs}) == len({c for _, c in pairs}) == min(rows, columns)
    assert sum(worth[r][c] for r, c in pairs) == pytest.approx(best)


def common_length(left, right):
    if not left or not right:
        return 0
    if left[0] == right[0]:
        return 1 + common_length(left[1:], right[1:])
    return max(common_length(left[1:], right), common_length(left, right[1:]))


@given(st.text("abc", max_size=5), st.lists(st.text("abc", min_size=1, max_size=3), max_size=3))
def test_order_is_the_best_over_all_orders_of_parallel_calls(expected, steps):
    orders = product(*map(permutations, steps))
    best = max(common_length(expected, tuple(chain(*order))) for order in orders)
    assert longest_in_order(expected, steps) == best


@given(calls, calls)
def test_the_quick_path_matches_as_many_as_the_general_one(expected, made):
    quick = Matcher().unmatched(expected, made)
    general = Matcher(ignore_keys=["absent"]).unmatched(expected, made)
    assert list(map(len, quick)) == list(map(len, general))
