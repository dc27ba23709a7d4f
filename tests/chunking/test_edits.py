"""An edit changes only the chunks near it."""

import random

import pytest
from support.chunks import assert_promises, texts_of
from support.fixtures import ours

WORDS = ["the", "and", "in"]  # of one token each, as most words are for a real model


def paragraph(chance, sizes):
    return " ".join(chance.choices(WORDS, k=chance.randint(*sizes))) + "."


@pytest.mark.parametrize("structure", ["text", "markdown", "rst", "code"])
@pytest.mark.parametrize("sizes", [(5, 70), (23, 23)], ids=["mixed", "even"])
@pytest.mark.parametrize("gap", ["\n\n", "\n"])
def test_an_added_paragraph_changes_few_chunks(structure, sizes, gap):
    """Paragraphs of one size are the hard case: filling chunk after chunk would shift them all."""
    tok, chance = ours("wordpiece"), random.Random(0)
    paragraphs = [paragraph(chance, sizes) for _ in range(300)]
    chunks = tok.chunk(gap.join(paragraphs), 128, structure=structure)
    assert_promises(tok, gap.join(paragraphs), chunks, 128)
    changed = []
    for place in range(5, 300, 15):
        edited = gap.join([*paragraphs[:place], paragraph(chance, sizes), *paragraphs[place:]])
        after = tok.chunk(edited, 128, structure=structure)
        changed.append(len({*texts_of(after)} - {*texts_of(chunks)}))
    assert sum(changed) <= 4 * len(changed)
    assert sum(len(chunk.input_ids) for chunk in chunks) >= 0.7 * 128 * len(chunks)
