"""dlib's file, against one that dlib wrote."""

import pytest
from support.data import FIXTURES, model_folder, sample

from isotok import SpecError, Tokenizer, train
from isotok.formats import dlib
from isotok.formats.file import File
from isotok.loading.rules import load
from isotok.loading.save import source_of
from isotok.source import Source
from isotok.spec import Spec
from isotok.spec.byte_pairs import model_of_pairs
from isotok.tokenizer import from_source, runtime_of

# One special token, <s> at 256, and one merge, "ab" at 257.
MAPS = {
    "specials": b"\1\1" + b"\1\3<s>\2\0\1",
    "names": b"\1\1" + b"\2\0\1\1\3<s>",
    "merges": b"\1\1" + b"\1a\1b\2\1\1",
    "tokens": b"\2\1\1" + b"".join(b"\1%c\1\1%c" % (b, b) for b in range(256)) + b"\2\1\1\1\2ab",
    "size": b"\2\1\1",
}


def read(data):
    return dlib.read(File("f", data)).spec


def small_file(**changed):
    return b"\1\x0fbpe_tokenizer2_" + b"".join((MAPS | changed).values())


def test_a_file_spelled_by_hand():
    spec = read(small_file())
    assert from_source(source_of(spec)).encode("ab<s>c") == [257, 256, 99]
    assert dlib.write(spec) == small_file()


def test_the_file_that_dlib_wrote():
    folder = model_folder("dlib")
    data = (folder / "bpe.dat").read_bytes()
    spec, tok = read(data), Tokenizer.from_file(folder / "bpe.dat")
    listed = list(map(bytes.fromhex, (folder / "vocab.hex").read_text().split()))
    assert [tok.token_bytes(id) for id in range(len(tok))] == listed
    assert tuple(token.content for token in spec.added_tokens) == dlib.SPECIAL_TOKENS
    assert all(tok.decode(tok.encode(text)) == text for text in sample())
    # The second map is a hash table in dlib, so its order is an accident.
    written, start, end = dlib.write(spec), 0x163, 0x2B5
    assert (written[:start], written[end:]) == (data[:start], data[end:])
    assert sorted(written[start:end]) == sorted(data[start:end])


def test_the_preset_learns_what_dlib_learnt():
    pytest.importorskip("isotok._kernel")
    folder = model_folder("dlib")
    tok = train([(folder / "train.txt").read_bytes()], 256 + 16, preset="dlib")
    listed = list(map(bytes.fromhex, (folder / "vocab.hex").read_text().split()))
    # The next merge is a tie, which dlib leaves to the order of a hash table.
    assert [tok.token_bytes(id) for id in range(len(tok))] == listed[:300]


def test_every_cut_is_refused():
    data = small_file()
    for size in (*range(1, 60), *range(len(data) - 20, len(data))):
        with pytest.raises(
            SpecError, match=r"f: not a usable dlib .* at byte [\d,]+: the file is cut off"
        ):
            read(data[:size])


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"specials": b"\x81\1"}, "special tokens, at byte 17: found the length byte 0x81"),
        ({"specials": b"\4\xff\xff\xff\x7f"}, "2,147,483,647 entries"),
        ({"specials": b"\1\1\1\1\xff\2\0\1"}, "not UTF-8"),
        ({"specials": b"\1\1\1\1a\2\0\1"}, "'a' would be taken for plain bytes"),
        ({"specials": b"\1\1\1\3<s>\2\5\1"}, "'<s>' has the id 261; expected 256"),
        ({"names": b"\1\0"}, "not those of the map before"),
        ({"merges": b"\1\1\1a\2\1\1\2\1\1"}, r"id 257 merges \(97, 257\)"),
        ({"merges": b"\1\1\1a\2\0\1\2\1\1"}, r"id 257 merges \(97, 256\)"),
        ({"merges": b"\1\2" + b"\1a\1b\2\1\1" * 2}, "a key is repeated"),
        ({"merges": b"\1\1\1b\1a\2\1\1"}, "id 257 should be b'ba'"),
        ({"merges": b"\1\0"}, "found 257 tokens"),
        ({"specials": b"\1\1\1\2ab\2\0\1", "names": b"\1\1\2\0\1\1\2ab"}, "256 and 257 are both"),
        ({"size": b"\2\1\1!"}, "1 more bytes"),
    ],
)
def test_a_damaged_file_is_refused(changed, message):
    with pytest.raises(SpecError, match=message):
        read(small_file(**changed))


def test_a_foreign_file_is_refused():
    with pytest.raises(SpecError, match="at byte 0: expected the string 'bpe_tokenizer2_'"):
        read(b"{}")


def test_what_the_file_cannot_hold_is_not_written():
    specs = [load(Source.pretrained(FIXTURES / name)).spec for name in ("chat-bpe", "unigram")]
    specs += [load(runtime_of(train([], 256)).source).spec, Spec(model_of_pairs([]))]
    for spec in specs:
        with pytest.raises(ValueError, match="only holds byte-level BPE"):
            dlib.write(spec)
