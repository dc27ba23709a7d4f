"""What holds for the chunks of any text, whatever its structure."""

import re
from itertools import pairwise


def line_of(text, position):
    return 1 + len(re.findall(r"\r\n?|\n", text[:position]))


def assert_promises(reference, text, chunks, max_tokens, overlap=0, prompt=""):
    covered = 0
    for chunk in chunks:
        assert chunk.text == text[chunk.start : chunk.end] != ""
        assert chunk.input_ids == reference.encode(prompt + chunk.prefix + chunk.text)
        assert chunk.lines == (line_of(text, chunk.start), line_of(text, chunk.end))
        assert len(chunk.input_ids) <= max_tokens
        assert not text[covered : chunk.start].strip()
        assert (
            reference.encode(text[chunk.start : covered], add_special_tokens=False)[overlap:] == []
        )
        assert chunk.end > covered
        assert overlap or chunk.start >= covered
        covered = chunk.end
    assert not text[covered:].strip()
    assert all(one.start < other.start for one, other in pairwise(chunks))


def texts_of(chunks):
    return [chunk.text for chunk in chunks]
