"""The stages of the Python engine can be run and watched one by one."""

from support.documents import added, bpe, metaspace, stage, template, unigram, wordpiece
from support.engines import spec_of

from isotok.reference import ReferenceEngine
from isotok.reference.pieces import Piece
from isotok.reference.pipeline import Pipeline
from isotok.reference.template import Layout, SpecialSlot, TextSlot, Trim, lower
from isotok.request import MATCH


def test_each_stage_shows_its_pieces():
    parts = {"normalizer": stage("Lowercase"), "pre_tokenizer": metaspace()}
    pipeline = Pipeline(spec_of({"model": bpe("ab▁"), "added_tokens": [added("<S>")], **parts}))
    found = pipeline.find_added([Piece.of("<S>A B")], normalized=False)
    normalized = pipeline.normalize(found)
    pieces = pipeline.pre_tokenize(normalized)
    assert [(piece.text, piece.added_id) for piece in found] == [("<S>", 3), ("A B", None)]
    assert [piece.text for piece in normalized] == ["<S>", "a b"]
    assert [(piece.text, piece.origin) for piece in pieces] == [("<S>", 0), ("▁a", 3), ("▁b", 4)]


def test_each_merge_can_be_observed():
    merges = []
    model = Pipeline(spec_of({"model": bpe("abc", "b c", "a bc")})).model
    model.tokenize("abcbc", observe=merges.append)
    assert merges == [(0, 1, "b", "c", "bc"), (0, 3, "b", "c", "bc"), (1, 0, "a", "bc", "abc")]


def test_a_post_processor_becomes_slots():
    trim = stage("ByteLevel", add_prefix_space=True, trim_offsets=True)
    steps = stage("Sequence", processors=[trim, template("A", "A:2 <s>:1 B:3")])
    processor = spec_of({"model": bpe("a"), "post_processor": steps}).post_processor
    trims = (Trim(spare_at_zero=True, spare_first=True),)
    slots = (TextSlot(0, 2, 0, trims), SpecialSlot(99, "<s>", 1), TextSlot(1, 1, 1, trims))
    assert lower(processor, True, overflowing=(False, True)) == Layout(slots, None)


def test_a_long_word_is_encoded():
    """A quadratic model would need billions of steps here."""
    size = 40_000
    merges = bpe("a", "a a", "aa aa")
    for model in [merges, unigram({"aaaa": -1.0}), wordpiece("aaaa", "##aaaa", limit=size)]:
        ids = ReferenceEngine(spec_of({"model": model})).encode("a" * size, False, MATCH)
        assert len(ids) == size // 4
