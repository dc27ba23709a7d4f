"""One witness for each rule of the format, on both engines and on `tokenizers` itself."""
# One case a line:
# ruff: noqa: E501

import json

import pytest
from support.charsmaps import charsmap
from support.documents import (
    added,
    bpe,
    byte_level,
    metaspace,
    replace,
    split,
    stage,
    template,
    unigram,
    wordpiece,
)  # fmt: skip
from support.engines import build_engine, encode_batch, expected_batch, spec_of
from tokenizers import Tokenizer

from isotok.request import SPLIT, Request

# Unigram spells an unknown run as it stands, so this model shows each piece as one token.
PIECES = unigram({})
LETTERS = bpe("abcdefghxyz<>m ▁-Ġif")
STRIP = stage("Strip", strip_left=True, strip_right=True)
PREPEND = stage("Prepend", prepend="▁")
BERT = stage("BertNormalizer", clean_text=True, handle_chinese_chars=True, lowercase=True)
PRECOMPILED = stage("Precompiled", precompiled_charsmap=charsmap())
ENDS = {"cls": ["<s>", 98], "sep": ["</s>", 99]}
ROBERTA = stage("RobertaProcessing", trim_offsets=True, add_prefix_space=False, **ENDS)
TYPED = template("<s> A", "<s> A:2 <s> B:3")
BYTES = ["<0x59>", "<0xC3>", "<0xA9>"]


def normalized(name, normalizer, text, expected):
    return case(name, {"normalizer": normalizer}, text, tokens=[[expected]])


def aligned(name, normalizer, text, spans):
    return case(name, {"normalizer": normalizer, "model": LETTERS}, text, offset_mapping=[spans])


def cut(name, pre_tokenizer, text, pieces):
    return case(name, {"pre_tokenizer": pre_tokenizer}, text, tokens=[pieces.split("|")])


def case(name, parts, text, request=None, **columns):
    """`text` may be a pair. Each column has one list per row."""
    texts = [[part] for part in text] if isinstance(text, tuple) else [[text], None]
    request = Request(columns=list(columns), **(request or {}))
    return pytest.param({"model": PIECES} | parts, *texts, request, columns, id=name)


def rows(*texts):
    return [list(text) for text in texts]


# fmt: off
ADDED_TOKENS = [
    case("raw pass wins", {"added_tokens": [added("c"), added("abc", "normalized")]}, "abc", tokens=[["ab", "c"]]),
    case("longest", {"added_tokens": [added("ab"), added("abc"), added("bcde")]}, "abcde", tokens=[["abc", "de"]]),
    case("sought as normalized", {"added_tokens": [added("<m>", "normalized")], "normalizer": PREPEND}, "a<m>", tokens=[["▁a<m>"]]),
    case("each stretch alone", {"added_tokens": [added("<m>")], "normalizer": PREPEND}, "a<m>b", tokens=[["▁a", "<m>", "▁b"]], word_ids=[[0, 1, 2]]),
    case("rejected match uses its span", {"added_tokens": [added("ab", "single_word"), added("b")]}, "xab", tokens=[["xab"]]),
    case("split special uses its span", {"added_tokens": [added("ab", "special"), added("b")]}, "abb", {"specials": SPLIT}, tokens=[["ab", "b"]], input_ids=[[0, 2]]),
    case("lstrip", {"added_tokens": [added("<m>", "lstrip")]}, "a \n<m>", tokens=[["a", " \n<m>"]]),
    case("rstrip overlaps", {"added_tokens": [added("<m>", "rstrip"), added(" b")]}, "<m> b", offset_mapping=[[(0, 4), (3, 5)]]),
    case("rstrip is undone", {"added_tokens": [added("<m>", "rstrip"), added("\n")]}, "<m>\n b", tokens=[["<m>\n ", "\n", " b"]]),
    case("typed special is no template token", {"added_tokens": [added("<m>", "special")]}, "<m>", special_tokens_mask=[[0]]),
]
NORMALIZERS = [
    normalized("lowercase has no context", stage("Lowercase"), "ΟΣİ", "οσi\u0307"),
    normalized("accents are not decomposed", stage("StripAccents"), "ée\u0301", "ée"),
    normalized("content is literal", replace("(a)", r"\1"), "ab", r"\1b"),
    normalized("empty matches", replace("x*", "-"), "abxxc", "-a-b-c-"),
    normalized("strip knows whitespace", STRIP, "\x85\xa0a\x1c ", "a\x1c"),
    normalized("Unicode 9", stage("NFKC"), "\U0001f23b\u32ff", "配\u32ff"),
    normalized("Hangul", stage("NFC"), "\u1100\u1161\u11a8\uac00\u11a7", "각\uac00\u11a7"),
    normalized("marks are sorted", stage("NFC"), "s\u0307\u0323", "\u1e69"),
    normalized("bert", BERT, "É\x0b\x85\t中\U0002b820", "e  中 \U0002b820"),
    normalized("nmt", stage("Nmt"), "a\x01\u200b▁b\x00", "a  b\x00"),
    normalized("bytes", stage("ByteLevel"), " é", "ĠÃ©"),
    normalized("shortest key takes the cluster", PRECOMPILED, "Ａ\u0301e\u0301\r\n", "Aé "),
    normalized("long clusters go by character", PRECOMPILED, "ﬁ\u0301\u0301\u1100\u1161", "fi\u0301\u0301\u1100\u1161"),
    aligned("expansion", stage("NFKC"), "ﬁx", [(0, 1), (0, 1), (1, 2)]),
    aligned("replacement", replace(" +", "▁"), "a   b", [(0, 1), (3, 4), (4, 5)]),
    aligned("empty match", replace("x*", "-"), "a", [(0, 0), (0, 1), (0, 1)]),
    aligned("prefix", PREPEND, "a", [(0, 1), (0, 1)]),
    aligned("empty prefix", stage("Prepend", prepend=""), "ab", [(0, 0), (1, 2)]),
    aligned("leading deletion shifts", PRECOMPILED, "\x01ab", [(0, 1), (1, 2)]),
    aligned("expansion takes a deleted span", PRECOMPILED, "ﬁ\x01a", [(0, 1), (1, 2), (2, 3)]),
    case("composition", {"normalizer": stage("NFC"), "model": bpe("éx")}, "e\u0301x", offset_mapping=[[(0, 1), (2, 3)]]),
]
PRE_TOKENIZERS = [
    cut("removed", split("-", "Removed"), "a-b--c", "a|b|c"),
    cut("isolated", split("-", "Isolated"), "a-b--c", "a|-|b|-|-|c"),
    cut("with previous", split("-", "MergedWithPrevious"), "a-b--c", "a-|b-|-|c"),
    cut("with next", split("-", "MergedWithNext"), "a-b--c", "a|-b|-|-c"),
    cut("contiguous", split("-", "Contiguous"), "a-b--c", "a|-|b|--|c"),
    cut("removed, inverted", split("-", "Removed", True), "a-b--c", "-|-|-"),
    cut("with previous, inverted", split("-", "MergedWithPrevious", True), "a-b--c", "a|-b|-|-c"),
    cut("with next, inverted", split("-", "MergedWithNext", True), "a-b--c", "a-|b-|-|c"),
    cut("contiguous, inverted", split("-", "Contiguous", True), "a-b--c", "a|-|b|--|c"),
    cut("empty matches cut", split("x*", "Isolated"), "abxxc", "a|b|xx|c"),
    cut("space on every piece", stage("Sequence", pretokenizers=[stage("Digits", individual_digits=True), byte_level(True)]), "a1b", "Ġa|Ġ1|Ġb"),
    cut("byte level", byte_level(), "I'M it's  é", "I|'|M|Ġit|'s|Ġ|ĠÃ©"),
    cut("metaspace", metaspace(), "a  b\tc", "▁a|▁|▁b\tc"),
    cut("words", stage("Whitespace"), "a_b² c", "a_b|²|c"),
    cut("bert pieces", stage("BertPreTokenizer"), "a$$ b\u2e43c", "a|$|$|b\u2e43c"),
    cut("digits", stage("Digits", individual_digits=False), "1²Ⅷ一", "1²Ⅷ|一"),
    cut("delimiter", stage("CharDelimiterSplit", delimiter="-"), "a--b", "a|b"),
    cut("fixed length", stage("FixedLength", length=2), "é😀abc", "é😀|ab|c"),
    cut("scripts", stage("UnicodeScripts"), " a b中カー!", "a b|中カー|!"),
    case("first, after a token", {"pre_tokenizer": metaspace("first"), "added_tokens": [added("<m>")]}, "a<m>b", tokens=[["▁a", "<m>", "b"]]),
    case("first, after a deletion", {"pre_tokenizer": metaspace("first"), "normalizer": STRIP}, " a", tokens=[["a"]]),
    case("given words", {"model": LETTERS}, ["ab", "", "c"], {"split_into_words": True}, word_ids=[[0, 0, 2]], offset_mapping=[[(0, 1), (1, 2), (0, 1)]]),
]
MODELS = [
    case("leftmost merge", {"model": bpe("a", "a a")}, "aaa", tokens=[["aa", "a"]]),
    case("last rank", {"model": bpe("abc", "a b", "b c", "a b")}, "abc", tokens=[["a", "bc"]]),
    case("new neighbours compete", {"model": bpe("ab", "ab a", "a b")}, "abab", tokens=[["aba", "b"]]),
    case("dropped symbol", {"model": bpe("abc", "a b")}, "aXbc", tokens=[["ab", "c"]], offset_mapping=[[(0, 2), (2, 3)]]),
    case("drift counts bytes", {"model": bpe("abc")}, "éabc", offset_mapping=[[(0, 1), (0, 1), (1, 2)]]),
    case("bytes overtake unk", {"model": bpe(["?", *BYTES], unk_token="?", byte_fallback=True)}, "XY", tokens=[["<0x59>", "?"]]),
    case("fused unk", {"model": bpe("?a", unk_token="?", fuse_unk=True)}, "XYa", offset_mapping=[[(0, 2), (2, 3)]]),
    case("suffix in bytes overruns", {"model": bpe(BYTES, byte_fallback=True, end_of_word_suffix="é")}, "Y", offset_mapping=[[(0, 1), (1, 2), (2, 3)]]),
    case("merges are not ignored", {"model": bpe(["a", "b", "ab"])}, "ab", tokens=[["a", "b"]]),
    case("merges are ignored", {"model": bpe(["a", "b", "ab"], ignore_merges=True)}, "ab", tokens=[["ab"]]),
    case("dropout ends that", {"model": bpe("ab", "a b", ignore_merges=True, dropout=1.0)}, "ab", tokens=[["a", "b"]]),
    case("greedy", {"model": wordpiece("a", "ab", "##c", "##bc")}, "abc", tokens=[["ab", "##c"]]),
    case("failure anywhere", {"model": wordpiece("a")}, "ab", tokens=[["<unk>"]]),
    case("word too long", {"model": wordpiece("a", "##a", limit=2)}, "aaa", tokens=[["<unk>"]]),
    case("longest last piece", {"model": unigram({"a": -1.0, "aa": -1.0})}, "aaa", tokens=[["a", "aa"]]),
    case("spelled unk fuses too", {"model": unigram({"a": -1.0})}, "X<unk>Ya", tokens=[["X<unk>Y", "a"]], input_ids=[[0, 1]]),
    case("bytes share the run", {"model": unigram(dict.fromkeys(BYTES, -1.0), byte_fallback=True)}, "Yé", tokens=[BYTES], offset_mapping=[[(0, 2)] * 3]),
]
WINDOWS = {"max_length": 4, "overflow": True, "stride": 1}
ROWS = [
    case("windows", {"model": LETTERS}, "abcdefgh", WINDOWS, tokens=rows("abcd", "defg", "gh")),
    case("windows from the left", {"model": LETTERS}, "abcdefgh", WINDOWS | {"truncate_left": True}, tokens=rows("efgh", "bcde", "ab")),
    case("all combinations", {"model": LETTERS}, ("abc", "xy"), {"max_length": 2, "overflow": True}, tokens=rows("ax", "bx", "by", "cx", "cy", "ay")),
    case("template orders them", {"model": LETTERS, "post_processor": template("A", "B A")}, ("ab", "xy"), {"max_length": 2, "overflow": True}, tokens=rows("xa", "ya", "yb", "xb")),
    case("shorter stays whole", {"model": LETTERS}, ("abcdef", "xy"), {"max_length": 5}, tokens=rows("abcxy")),
    case("odd token to the second", {"model": LETTERS}, ("abc", "xyz"), {"max_length": 3}, tokens=rows("axy")),
    case("only second", {"model": LETTERS}, ("abc", "xyz"), {"max_length": 4, "strategy": "only_second"}, tokens=rows("abcx")),
    case("no budget", {"model": LETTERS, "post_processor": TYPED}, ("a", "b"), {"max_length": 2, "strategy": "only_first"}, input_ids=[[99, 99]]),
    case("types without specials", {"post_processor": TYPED}, ("a", "b"), {"add_special_tokens": False}, token_type_ids=[[2, 3]]),
    case("overflow keeps plain types", {"model": LETTERS, "post_processor": TYPED}, ("a", "xy"), {"max_length": 4, "overflow": True}, token_type_ids=[[0, 2, 0, 3], [0, 2, 0, 1]]),
    case("bert pair", {"post_processor": stage("BertProcessing", **ENDS)}, ("a", "b"), input_ids=[[98, 0, 99, 0, 99]], token_type_ids=[[0, 0, 0, 1, 1]], sequence_ids=[[None, 0, None, 1, None]]),
    case("roberta pair", {"post_processor": ROBERTA}, ("a", "b"), input_ids=[[98, 0, 99, 99, 0, 99]], token_type_ids=[[0] * 6]),
    case("late ByteLevel renumbers", {"post_processor": stage("Sequence", processors=[TYPED, byte_level()])}, "a", sequence_ids=[[None, 1]]),
    case("trimming", {"pre_tokenizer": byte_level(), "post_processor": ROBERTA, "added_tokens": [added("<mask>", "lstrip")]}, "a  b <mask>", {"add_special_tokens": False}, offset_mapping=[[(0, 1), (2, 2), (3, 4), (5, 11)]]),
    case("one space is spared", {"pre_tokenizer": byte_level(), "post_processor": byte_level(True, True)}, " a b", offset_mapping=[[(0, 2), (3, 4)]]),
    case("padding rounds up", {"post_processor": TYPED}, "a", {"pad": True, "pad_multiple": 3, "pad_left": True, "pad_id": 7}, input_ids=[[7, 99, 0]], attention_mask=[[0, 1, 1]], special_tokens_mask=[[1, 1, 0]]),
    case("padding never shortens", {"model": LETTERS}, "abc", {"pad": True, "pad_length": 2}, tokens=rows("abc")),
    case("pads without a post-processor", {}, "a", {"pad": True, "pad_length": 2}, sequence_ids=[[0, 0]]),
]
DECODED = [
    (None, ["a", "b"], "a b"),
    (byte_level(), ["Ġa", "Ã", "©", "é", "中Ġ"], " aé\ufffd中Ġ"),
    (stage("ByteFallback"), ["<0xC3>", "<0xa9>", "x", "<0x41>", "<0xE2>", "<0x82>"], "éx" + "\ufffd" * 3),
    (stage("ByteFallback"), ["<0x+A>", "<0x4>"], "\n<0x4>"),
    (metaspace(), ["▁a▁b", "▁c"], "ab c"),
    (metaspace("never"), ["▁a▁b", "▁c"], " a b c"),
    (stage("WordPiece", prefix="##", cleanup=True), ["##i", "##t", "'", "s", ".", "do not"], "##it ' s. don't"),
    (stage("BPEDecoder", suffix="</w>"), ["a</w>b</w>", "c</w>"], "a b c"),
    (stage("BPEDecoder", suffix="</w>"), [], ""),
    (stage("CTC", pad_token="_", word_delimiter_token="|", cleanup=True), list("aa_a|b"), "aa b"),
    (stage("CTC", pad_token="_", word_delimiter_token="|", cleanup=False), list("aa_a|b"), "aa|b"),
    (stage("Strip", content="-", start=1, stop=2), ["--a---", "b-"], "-a-b"),
    (replace("ab", "x"), ["a", "bab"], "abx"),
    (stage("Sequence", decoders=[stage("Fuse"), replace("ab", "x")]), ["a", "bab"], "xx"),
]
# fmt: on

LEFT_TO_PYTHON = {
    "native-empty matches": "can match the empty string",
    "native-empty match": "can match the empty string",
    "native-empty prefix": "prepends an empty string",
    "native-suffix in bytes overruns": "suffix in fallback bytes",
    "native-dropout ends that": "dropout",
}
encoding_cases = pytest.mark.parametrize(
    "document, texts, pairs, asked, expected",
    ADDED_TOKENS + NORMALIZERS + PRE_TOKENIZERS + MODELS + ROWS,
)


@encoding_cases
def test_encoding(engine, document, texts, pairs, asked, expected, request):
    if reason := LEFT_TO_PYTHON.get(request.node.callspec.id):
        from isotok.compile import LeftToPython

        with pytest.raises(LeftToPython, match=reason):
            build_engine(spec_of(document), engine)
        return
    result = encode_batch(build_engine(spec_of(document), engine), texts, pairs, asked)
    assert {name: result[name] for name in expected} == expected


@encoding_cases
def test_tokenizers_agrees_with_the_table(document, texts, pairs, asked, expected):
    result = expected_batch(Tokenizer.from_str(json.dumps(document)), texts, pairs, asked)
    assert {name: result[name] for name in expected} == expected


@pytest.mark.parametrize("decoder, tokens, expected", DECODED)
def test_decoding(engine, decoder, tokens, expected):
    document = {"model": bpe(["?", *tokens]), "decoder": decoder}
    ids = [document["model"]["vocab"][token] for token in tokens]
    assert build_engine(spec_of(document), engine).decode(ids, False) == expected
    assert Tokenizer.from_str(json.dumps(document)).decode(ids, False) == expected


def test_a_special_that_normalizing_changes_is_not_skipped(engine):
    tokens = [added("<m>", "special", "normalized"), added("<s>", "special")]
    spec = spec_of({"model": bpe("a"), "normalizer": PREPEND, "added_tokens": tokens})
    assert build_engine(spec, engine).decode([0, 1, 2, 500], True) == "a ▁<m>"
