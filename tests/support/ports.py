"""Ports of the fixtures, built on `tokenizers`: faithful ones, and ones with a single fault."""

import copy
import json
import re
import unicodedata
from functools import cache

import tokenizers

from support.data import FIXTURES
from support.fixtures import theirs

GPT2 = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
SPLIT = "/pre_tokenizer/pretokenizers/0"


@cache
def document(name):
    stored = json.loads((FIXTURES / name / "tokenizer.json").read_bytes())
    return stored | {"truncation": None, "padding": None}


def port(name, edit=None, before=str, after=list):
    """`edit` changes the file in place, `before` the text and `after` the ids."""
    edited = copy.deepcopy(document(name))
    if edit:
        edit(edited)
    tok = tokenizers.Tokenizer.from_str(json.dumps(edited))
    return lambda text: after(tok.encode(before(text)).ids)


def whole_answer(name, text):
    """All three parts of a right answer, from `transformers`."""
    encoded = theirs(name)(text, return_offsets_mapping=True, verbose=False)
    ids, offsets = encoded["input_ids"], list(map(list, encoded["offset_mapping"]))
    return {"ids": ids, "offsets": offsets, "decoded": theirs(name).decode(ids)}


def put(pointer, value):
    """An edit that sets the value at `pointer`, or passes it through a function."""

    def edit(node):
        *steps, last = (int(step) if step.isdigit() else step for step in pointer.split("/")[1:])
        for step in steps:
            node = node[step]
        node[last] = value(node[last]) if callable(value) else value

    return {"edit": edit}


def in_pattern(old, new):
    assert old in document("embedding-bpe")["pre_tokenizer"]["pretokenizers"][0]["pattern"]["Regex"]
    return put(f"{SPLIT}/pattern/Regex", lambda pattern: pattern.replace(old, new))


def split_by(pattern, then):
    split = {
        "type": "Split",
        "pattern": {"Regex": pattern},
        "behavior": "Isolated",
        "invert": False,
    }
    return put(
        "/pre_tokenizer", lambda old: {"type": "Sequence", "pretokenizers": [split, old | then]}
    )


def in_gpt2(old, new):
    assert old in GPT2
    return split_by(GPT2.replace(old, new), {"use_regex": False})


def replacing(pattern, new):
    return {"before": lambda text: re.sub(pattern, new, text)}


def by_python(form):
    return put("/normalizer", None) | {"before": lambda text: unicodedata.normalize(form, text)}


def flatten_scores(vocab):
    return [[piece, -1.0] for piece, _ in vocab]


# For each fixture: a fault, the arguments of `port` that make it, and what the report must name.
FAULTS = {
    "embedding-bpe": {
        "single_word ignored": (put("/added_tokens/3/single_word", False), "/3/single_word"),
        "ignore_merges ignored": (put("/model/ignore_merges", False), "/model/ignore_merges"),
        "prefix space added": (
            put("/pre_tokenizer/pretokenizers/1/add_prefix_space", True),
            "/1/add_prefix_space",
        ),
        "GPT-2's pattern run as well": (
            put("/pre_tokenizer/pretokenizers/1/use_regex", True),
            "/1/use_regex",
        ),
        "lookahead branch lost": (in_pattern(r"|\s+(?!\S)", ""), "lacked branch 6"),
        "first branch lost": (
            put(f"{SPLIT}/pattern/Regex", lambda p: p[p.index(")?|") + 3 :]),
            "lacked branch 1",
        ),
        "line-end branch lost": (in_pattern(r"|\s*[\r\n]+", ""), "/pre_tokenizer"),
        "digits not in threes": (in_pattern("{1,3}", "+"), "/pre_tokenizer"),
        "contractions case-sensitive": (in_pattern("(?i:", "(?:"), "/pre_tokenizer"),
        "ASCII letters only": (in_pattern(r"\p{L}", "a-zA-Z"), "/pre_tokenizer"),
        "marks forgotten": (in_pattern(r"\p{M}", ""), "/pre_tokenizer"),
        "unk for missing bytes": (put("/model/unk_token", "a"), "/model"),
        "stored truncation applied": (
            {"after": lambda ids: [*ids[:-1][:15], ids[-1]]},
            "/truncation",
        ),
        "padded": ({"after": lambda ids: ids + [332] * (8 - len(ids))}, "/padding"),
        "template lost": (put("/post_processor", None), "/post_processor"),
        "input trimmed": ({"before": str.strip}, "trimmed"),
        "cut at NUL": ({"before": lambda text: text.partition("\0")[0]}, "first NUL"),
    },
    "chat-bpe": {
        "NFC skipped": (put("/normalizer", None), "skipped NFC"),
        "NFKC for NFC": (put("/normalizer/type", "NFKC"), "NFC were NFKC"),
        "NFD for NFC": (put("/normalizer/type", "NFD"), "NFC were NFD"),
        "Python's NFC": (by_python("NFC"), "NFC"),
        "no pattern": (put("/pre_tokenizer/use_regex", False), "/use_regex"),
        "'s lost": (in_gpt2("'s|", ""), "lacked branch 1"),
        "lookahead lost": (in_gpt2(r"\s+(?!\S)|", ""), "lacked branch 11"),
        "no space before digits": (in_gpt2(r" ?\p{N}", r"\p{N}"), "/pre_tokenizer"),
        "ASCII whitespace only": (in_gpt2(r"\s", r"[ \t\r\n]"), "/pre_tokenizer"),
        "merges in reverse": (put("/model/merges", lambda merges: merges[::-1]), "/model"),
        "last merge lost": (put("/model/merges", lambda merges: merges[:-1]), "/model"),
        "whole words looked up": (put("/model/ignore_merges", True), "/model/ignore_merges"),
        "last added token lost": (
            put("/added_tokens", lambda tokens: tokens[:-1]),
            "/added_tokens",
        ),
        "lstrip assumed": (put("/added_tokens/1/lstrip", True), "lstrip"),
        "CR LF made LF": (replacing("\r\n", "\n"), "CR LF"),
        "byte order mark dropped": (replacing("^\ufeff", ""), "byte order mark"),
        "16-bit characters only": (replacing("[^\0-\uffff]", ""), "beyond 16 bits"),
        "UTF-8 read as Latin-1": (
            {"before": lambda text: text.encode().decode("latin-1")},
            "Latin-1",
        ),
    },
    "byte-fallback": {
        "byte_fallback ignored": (put("/model/byte_fallback", False), "/model/byte_fallback"),
        "Prepend skipped": (
            put("/normalizer/normalizers", lambda steps: steps[1:]),
            "/normalizers/0",
        ),
        "cut into words": (
            put(
                "/pre_tokenizer",
                {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "never"},
            ),
            "",
        ),
        "special tokens normalized": (put("/added_tokens/2/normalized", True), "/added_tokens"),
        "fuse_unk ignored": (put("/model/fuse_unk", False), "/model/fuse_unk"),
        "bos twice": ({"after": lambda ids: ids[:1] + ids}, "/post_processor"),
        "spaces collapsed": (replacing(" +", " "), "run of spaces"),
    },
    "wordpiece": {
        "lowercase ignored": (put("/normalizer/lowercase", False), "/normalizer/lowercase"),
        "accents kept": (put("/normalizer/strip_accents", False), "/normalizer/strip_accents"),
        "clean_text ignored": (put("/normalizer/clean_text", False), "/normalizer/clean_text"),
        "ideographs not spaced": (
            put("/normalizer/handle_chinese_chars", False),
            "/handle_chinese_chars",
        ),
        "one block of ideographs more": (replacing("([\U0002b820-\U0002b91f])", r" \1 "), ""),
        "punctuation not split": (put("/pre_tokenizer/type", "WhitespaceSplit"), "/pre_tokenizer"),
        "Whitespace for Bert": (put("/pre_tokenizer/type", "Whitespace"), "/pre_tokenizer"),
        "word limit of 200": (put("/model/max_input_chars_per_word", 200), "/model"),
        "word limit off by one": (put("/model/max_input_chars_per_word", 99), "/model"),
        "Python's whitespace": (replacing(r"\s", " "), ""),
        "added tokens not sought": (put("/added_tokens", []), "/added_tokens"),
        "cut to model_max_length": ({"after": lambda ids: [*ids[:-1][:31], ids[-1]]}, "truncates"),
    },
    "unigram": {
        "lstrip ignored": (put("/added_tokens/4/lstrip", False), "/4/lstrip"),
        "rstrip for lstrip": (put("/added_tokens/4/rstrip", True), "rstrip"),
        "NFC for NFKC": (put("/normalizer/type", "NFC"), "NFKC were NFC"),
        "Python's NFKC": (by_python("NFKC"), "NFKC"),
        "prefix only at the start": (
            put("/pre_tokenizer/prepend_scheme", "first"),
            "/prepend_scheme",
        ),
        "no prefix": (put("/pre_tokenizer/prepend_scheme", "never"), "/prepend_scheme"),
        "split ignored": (put("/pre_tokenizer/split", False), "/split"),
        "scores ignored": (put("/model/vocab", flatten_scores), "/model"),
        "wrong unk": (put("/model/unk_id", 0), ""),
        "input trimmed": ({"before": str.strip}, "trimmed"),
        "lower-cased": ({"before": str.lower}, "lower-cased"),
    },
}

# These fixtures have no entry that would show these faults, so such a port is faithful.
HARMLESS = [
    ("chat-bpe", "whole words looked up"),
    ("byte-fallback", "cut into words"),
    ("byte-fallback", "fuse_unk ignored"),
    ("unigram", "split ignored"),
]


def edited_copy(name, folder, *edits, **config):
    """A fixture's folder with changes to its tokenizer.json and its config."""
    stored = json.loads((FIXTURES / name / "tokenizer.json").read_bytes())
    for edit in edits:
        edit["edit"](stored)
    config = json.loads((FIXTURES / name / "tokenizer_config.json").read_bytes()) | config
    (folder / "tokenizer.json").write_text(json.dumps(stored))
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    return folder
