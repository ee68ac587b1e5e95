"""The column kinds and the coding of rows, against plain Python."""

from collections import defaultdict

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from hagm_sdk.book.coding import Groups, coded, combined
from hagm_sdk.book.columns import Index, narrow
from hagm_sdk.book.similar import _floors

int32s = st.one_of(st.integers(-3, 3), st.integers(-(2**31), 2**31 - 1))


@given(st.lists(st.tuples(int32s, int32s)))
def test_combined_codes_rows_as_a_dictionary_does(rows):
    codes, firsts = combined(*np.array(rows, np.int32).reshape(-1, 2).T)
    expected, distinct = coded(rows)
    assert codes.tolist() == expected.tolist()
    assert firsts.tolist() == list(map(rows.index, distinct))


@given(st.lists(st.integers(-1, 5)), st.integers(1, 4))
def test_groups_hold_their_rows_in_order(codes, most):
    groups = Groups.by(np.array(codes, np.int32), 6)
    lists = [[row for row, code in enumerate(codes) if code == own] for own in range(6)]
    assert [rows.tolist() for rows in groups] == lists
    assert [rows.tolist() for rows in groups.sample(most)] == [
        rows[:: len(rows) // most + 1] for rows in lists
    ]
    backwards = groups.sorted_by(-groups.members).take(np.array([4, 1]))
    assert [rows.tolist() for rows in backwards] == [lists[4][::-1], lists[1][::-1]]


@given(st.lists(st.integers(-(2**63), 2**63 - 1)) | st.lists(st.integers(-300, 300)))
def test_narrowing_changes_no_value(values):
    assert narrow(values).tolist() == values


@given(st.lists(st.tuples(st.text("ab路", max_size=5), int32s), max_size=200), st.text())
def test_an_index_gives_each_key_its_values(pairs, other):
    index, expected = Index(Index.build(pairs)), defaultdict(set)
    for key, value in pairs:
        expected[key].add(value)
    for key in (*expected, other):
        assert list(index.get(key)) == sorted(expected[key])


@given(st.lists(st.tuples(st.integers(0, 2), st.floats(0, 1)), min_size=1), st.integers(1, 5))
def test_pruning_spares_each_querys_best(pairs, most):
    queries, scores = map(np.array, zip(*sorted(pairs, key=lambda pair: pair[0]), strict=True))
    floors = _floors(queries, scores, most)
    for own in (queries == query for query in set(queries)):
        assert np.sort(scores[own])[-most:].min() >= floors[own].max()
