"""A list of tokens that is shorter than `config.json` says."""

import json

import pytest
from support import other_formats as small
from support.other_formats import written

from isotok import SpecError, Tokenizer

SPECIALS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]


def bert_folder(folder, lines, stated):
    tokens = [*SPECIALS, *(f"w{id}" for id in range(len(SPECIALS), lines))]
    written(folder, "vocab.txt", "".join(f"{token}\n" for token in tokens).encode())
    config = {"model_type": "bert", "vocab_size": stated}
    return written(folder, "config.json", json.dumps(config).encode()).parent


def loaded(folder, **options):
    return Tokenizer.from_pretrained(folder, engine="python", **options)


@pytest.mark.parametrize("as_written", [False, True])
@pytest.mark.parametrize(("lines", "stated"), [(15261, 30522), (30000, 30522), (15, 30)])
def test_a_cut_vocab_txt_is_refused(tmp_path, lines, stated, as_written):
    folder = bert_folder(tmp_path, lines, stated)
    with pytest.raises(SpecError, match=f"vocab.txt: found {lines:,} .* of {stated:,}") as refusal:
        loaded(folder, as_written=as_written)
    config = {"model_type": "bert", "vocab_size": lines}
    assert str(refusal.value).endswith(f"pass config={config}")
    assert len(loaded(folder, as_written=as_written, config=config)) == lines


@pytest.mark.parametrize(
    ("lines", "stated"),
    [(30522, 30528), (30522, 30720), (30522, 30524), (17964, 18000), (30, 27), (30, "many")],
)
def test_padding_and_spare_rows_are_no_shortfall(tmp_path, lines, stated):
    assert len(loaded(bert_folder(tmp_path, lines, stated))) == lines


def test_added_tokens_count(tmp_path):
    added = {f"<{id}>": id for id in range(20, 31)}
    written(tmp_path, "added_tokens.json", json.dumps(added).encode())
    assert len(loaded(bert_folder(tmp_path, 20, 31))) == 31


@pytest.mark.parametrize(
    ("name", "lines", "stated"),
    [("tiktoken.model", small.ranks, 271), ("rwkv_vocab.txt", small.rwkv, 271)],
)
def test_other_lists_of_lines(tmp_path, name, lines, stated):
    last = {"added_tokens_decoder": {"270": {"content": "<end>"}}}  # placeholders lead up to it
    written(tmp_path, "tokenizer_config.json", json.dumps(last).encode())
    written(tmp_path, "config.json", json.dumps({"vocab_size": stated}).encode())
    written(tmp_path, name, lines())
    assert len(loaded(tmp_path)) >= stated
    written(tmp_path, name, lines(small.TOKENS[:260]))
    with pytest.raises(SpecError, match="seems cut off"):
        loaded(tmp_path)
