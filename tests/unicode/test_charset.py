from hypothesis import given
from hypothesis import strategies as st

from isotok.unicode.charset import CODE_SPACE, CharSet

RANGES = st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), max_size=5)


@given(RANGES, RANGES)
def test_operations_agree_with_sets(left, right):
    a, b = CharSet.of_ranges(left), CharSet.of_ranges(right)
    x, y = ({code for bounds in ranges for code in range(*bounds)} for ranges in (left, right))
    assert (set(a | b), set(a & b), set(a - b)) == (x | y, x & y, x - y)
    assert {code for code in range(32) if code not in ~a} == x
    assert len(~a) == CODE_SPACE - len(x)
