"""`count` gives None for a null in a column."""

import pyarrow as pa
import pytest
from support.fixtures import ours, theirs

COLUMNS = {
    "array": lambda values: pa.array(values, pa.string()),
    "inferred": pa.array,
    "chunks": lambda values: pa.chunked_array([values[:1], values[1:]], pa.large_string()),
    "slice": lambda values: pa.array(["x", *values])[1:],
    "views": lambda values: pa.array(values, pa.string_view()),
    "dictionary": lambda values: pa.array(values, pa.string()).dictionary_encode(),
    "pandas": lambda values: pytest.importorskip("pandas").Series(values, [7] * len(values)),
    "pandas NA": lambda values: pytest.importorskip("pandas").Series(values, dtype="string"),
    "polars": lambda values: pytest.importorskip("polars").Series(values),
}


@pytest.mark.parametrize("kind", COLUMNS)
@pytest.mark.parametrize("values", [[None, "The lamp", "", None, "灯台"], [None], ["a"]], ids=len)
def test_a_null_is_passed_through(kind, values, engine):
    expected = [None if text is None else len(theirs("wordpiece").encode(text)) for text in values]
    assert ours("wordpiece", engine).count(COLUMNS[kind](values)) == expected


def test_none_in_a_list_is_a_mistake():
    with pytest.raises(TypeError, match="text 1"):
        ours("wordpiece").count(["a", None])
