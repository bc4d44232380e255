"""A rounded answer is marked by the size of each column, so a large weight excuses no mistake."""

import pytest

import exactquiver as eq
from exactquiver.examples.marking import mark


@pytest.mark.parametrize(("entry", "status"), [(2.0, "supported"), (3.0, "refuted")])
def test_a_large_column_hides_no_mistake_in_a_small_one(entry, status):
    W = eq.Representation.from_layers([[[10**15, 1], [0, 2]], [[1, 1]]], bias=False)
    assert mark(W, {1: [[1.0, 0], [0, 1]]}, {1: [[1e15, 1], [0, entry]], 2: [[1, 1]]}, None).status == status
