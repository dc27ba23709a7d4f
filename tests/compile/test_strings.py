"""Operations on many byte strings at once, by worked examples."""

import numpy as np
import pytest

pytest.importorskip("isotok._kernel")

from isotok.compile.tables import Strings


def listed(strings):
    return [strings[number] for number in range(len(strings.sizes))]


@pytest.mark.parametrize(
    ("prefix", "rests"),
    [
        (b"##", [b"ab", b"", b"", b"", b"#"]),
        (b"", [b"##ab", b"", b"##", b"#ab", b"###"]),
        (b"#" * 99, [b""] * 5),
    ],
)
def test_after_a_prefix(prefix, rests):
    assert listed(Strings.of(["##ab", "", "##", "#ab", "###"]).after(prefix)) == rests


def test_reordered():
    strings = Strings.of(["ab", "", "c"]).reordered(np.array([2, 0, 1]))
    assert listed(strings) == [b"c", b"ab", b""]


def test_a_token_that_is_not_in_symbols_stands_for_its_own_bytes():
    strings, foreign = Strings.of(["Ġ🦉", "Ġa", "", "a b", "Ã©"]).as_bytes()
    assert listed(strings) == ["Ġ🦉".encode(), b" a", b"", b"a b", "é".encode()]
    assert foreign.tolist() == [0, 3]
