"""Small tokenizer.json documents for the tests of the reader and the writer."""

import base64
import copy
import json
import struct

from isotok.spec.documents import walk


def encoded(document):
    return json.dumps(document).encode()


def changed(document, pointer, value):
    """A copy with `value` at `pointer`; `...` removes what is there."""
    document = copy.deepcopy(document)
    *parents, last = pointer.split("/")[1:]
    node = document
    for step in parents:
        node = node[int(step) if isinstance(node, list) else step]
    key = int(last) if isinstance(node, list) else last
    if value is ...:
        del node[key]
    else:
        node[key] = value
    return document


def added(token_id, content, **flags):
    off = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized", "special"], False)
    return {"id": token_id, "content": content} | off | flags


def charsmap(units=(), replacements=b"b\0"):
    """The map of "a" to "b", with some (index, unit) pairs replaced."""
    table = dict.fromkeys(range(512), 0)
    table[0] = 256 << 10  # the root's children are in the second block
    table[256 ^ ord("a")] = ord("a") | 0x100 | 1 << 10  # ends a key; its value is next door
    table[256 ^ ord("a") ^ 1] = 1 << 31
    table.update(units)
    data = struct.pack("<513I", 2048, *table.values()) + replacements
    return {"type": "Precompiled", "precompiled_charsmap": base64.b64encode(data).decode()}


BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
REPLACE = {"type": "Replace", "pattern": {"String": "c"}, "content": "a"}
METASPACE = {"type": "Metaspace", "replacement": "_", "prepend_scheme": "first", "split": False}
BERT_FLAGS = {"clean_text": True, "handle_chinese_chars": False, "lowercase": True}
ENDS = {"cls": ["<s>", 4], "sep": ["b", 1]}
TEMPLATE = {
    "type": "TemplateProcessing",
    "single": [
        {"SpecialToken": {"id": "<s>", "type_id": 0}},
        {"Sequence": {"id": "A", "type_id": 0}},
    ],
    "pair": [{"Sequence": {"id": "A", "type_id": 0}}, {"Sequence": {"id": "B", "type_id": 1}}],
    "special_tokens": {"<s>": {"id": "<s>", "ids": [4], "tokens": ["<s>"]}},
}
VOCAB = {"a": 0, "b": 1, "ab": 2, "?": 3}
UNIGRAM = {"type": "Unigram", "unk_id": 0, "vocab": [["?", 0], ["a", -1.5], ["b", -2.25]]}
WORD_PIECE = {
    "type": "WordPiece",
    "vocab": VOCAB,
    "unk_token": "?",
    "continuing_subword_prefix": "##",
    "max_input_chars_per_word": 9,
}

BASE = {
    "version": "1.0",
    "truncation": {"max_length": 64, "stride": 0, "strategy": "LongestFirst"},
    "padding": None,
    "added_tokens": [added(4, "<s>", special=True), added(5, "<m>", lstrip=True)],
    "normalizer": {"type": "Sequence", "normalizers": [{"type": "NFC"}, REPLACE]},
    "pre_tokenizer": {
        "type": "Split",
        "pattern": {"Regex": r"\s+"},
        "behavior": "Removed",
        "invert": False,
    },
    "post_processor": TEMPLATE,
    "decoder": {"type": "Fuse"},
    "model": {"type": "BPE", "vocab": VOCAB, "merges": [["a", "b"]], "unk_token": "?"},
}


def _bare(names):
    return [{"type": name} for name in names.split()]


# Every component once.
COMPONENTS = {
    "normalizer": [
        *_bare("NFC NFD NFKC NFKD Lowercase StripAccents Nmt ByteLevel"),
        {"type": "BertNormalizer", "strip_accents": False} | BERT_FLAGS,
        {"type": "Strip", "strip_left": True, "strip_right": False},
        {"type": "Prepend", "prepend": "b"},
        REPLACE,
        charsmap(),
        BASE["normalizer"],
    ],
    "pre_tokenizer": [
        *_bare("Whitespace WhitespaceSplit BertPreTokenizer UnicodeScripts"),
        BASE["pre_tokenizer"] | {"invert": True},
        BYTE_LEVEL | {"use_regex": False},
        METASPACE,
        {"type": "Punctuation", "behavior": "MergedWithNext"},
        {"type": "Digits", "individual_digits": True},
        {"type": "CharDelimiterSplit", "delimiter": "b"},
        {"type": "FixedLength", "length": 2},
        {"type": "Sequence", "pretokenizers": [{"type": "Whitespace"}, METASPACE]},
    ],
    "model": [
        BASE["model"] | {"fuse_unk": True, "ignore_merges": True, "end_of_word_suffix": "b"},
        WORD_PIECE,
        {"type": "WordLevel", "vocab": VOCAB, "unk_token": "?"},
        UNIGRAM | {"byte_fallback": True},
    ],
    "post_processor": [
        TEMPLATE,
        {"type": "BertProcessing"} | ENDS,
        BYTE_LEVEL | {"type": "RobertaProcessing"} | ENDS,
        BYTE_LEVEL,
        {"type": "Sequence", "processors": [BYTE_LEVEL, TEMPLATE]},
    ],
    "decoder": [
        *_bare("ByteFallback Fuse"),
        BYTE_LEVEL | {"add_prefix_space": True},
        METASPACE | {"split": True},
        {"type": "WordPiece", "prefix": "a", "cleanup": True},
        {"type": "BPEDecoder", "suffix": "b"},
        {"type": "CTC", "pad_token": "?", "word_delimiter_token": "b", "cleanup": True},
        {"type": "Strip", "content": "a", "start": 1, "stop": 0},
        REPLACE,
        {"type": "Sequence", "decoders": [{"type": "Fuse"}, REPLACE]},
    ],
}
ONE_OF_EACH = {
    f"{role}-{node['type']}": BASE | {role: node}
    for role, nodes in COMPONENTS.items()
    for node in nodes
}


ODD_VALUES = [..., None, True, 0, -1, 1, 2**70, 0.5, "", "a", "a b", "B", "\udc00", [], [[]], {}]
ODD_KEYS = ["type", "cls", "merges", "pattern", "normalizers", "clean_text", "unk_id", "seq"]


def mutated(document, rng):
    places = [(path, value) for path, value in walk(document) if path and "/" not in str(path)]
    path, value = rng.choice(places)
    other = rng.choice(ODD_VALUES) if rng.random() < 0.7 else rng.choice(places)[1]
    if isinstance(value, dict) and other is not ... and rng.random() < 0.5:
        path = (*path, rng.choice(ODD_KEYS))
    return changed(document, "".join(f"/{step}" for step in path), other)
