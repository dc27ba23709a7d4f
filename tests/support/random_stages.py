"""Random normalizers, pre-tokenizers, post-processors and decoders, as tokenizer.json has them."""

from support.charsmaps import charsmap

CHARSMAP = charsmap()
BEHAVIORS = ["Removed", "Isolated", "MergedWithPrevious", "MergedWithNext", "Contiguous"]
STRINGS = [" ", " ", "a", "ab", "aa", "▁", "-", ".", "\n", "é", "''", "<"]
REGEXES = [
    r"\s+", r" {2,}", r"\s", r"\d{1,3}", r"\p{N}", r"[ab]+", r"\w+|[^\w\s]+", r"\p{M}", r"a|ab",
    r"(?i:ss|k)", r"[\r\n]+", r"\s{2,}|[\n\r\t]", r" ?[^(\s|[.,!?…。，、])]+", r"[一-龥぀-ゟ゠-ヿ]+",
    r"\s+$", r"^ ", r"(?<=a)b", r"a(?!b)", r"([.!-])\1*", r"\d{1,3}(?=(?:\d{3})*\b)", r".",
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+",
    r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+(?i:'s|'t)?"
    r"|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*(?i:'s|'t)?"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+",
    r"'s|'t|'re|[\p{L}]+|[\p{N}]|[^\s\p{L}\p{N}]+",
]  # fmt: skip
EMPTY_MATCHERS = [{"String": ""}, *({"Regex": r} for r in [r"a*", r"\s*", r"^", r"$", r"\b", "b?"])]


def flags(rng, *names):
    return {name: rng.random() < 0.5 for name in names}


def pattern(rng, may_be_empty=True):
    if may_be_empty and rng.random() < 0.12:
        return rng.choice(EMPTY_MATCHERS)
    return (
        {"String": rng.choice(STRINGS)} if rng.random() < 0.35 else {"Regex": rng.choice(REGEXES)}
    )


def _stage(rng, key, options, depth=0):
    """One of `options`, or a Sequence of them. Listing a type twice makes it more likely."""
    if rng.random() < (0.5, 0.06, 0)[depth]:
        count = rng.choice([0, 1, 2, 2, 2, 2, 3, 3, 4])
        steps = [_stage(rng, key, options, depth + 1) for _ in range(count)]
        return {"type": "Sequence", key: steps}
    kind, fields = rng.choice(options)
    return {"type": kind, **(fields(rng) if fields else {})}


def _replace(rng, may_be_empty=True):
    content = rng.choice(["", " ", "▁", "a", "xy", "é", r"\1"])
    return {"pattern": pattern(rng, may_be_empty), "content": content}


def _bert(rng):
    accents = {"strip_accents": rng.choice([None, True, False])}
    return flags(rng, "clean_text", "handle_chinese_chars", "lowercase") | accents


def _split(rng):
    behavior = rng.choice([*BEHAVIORS, "Isolated", "Isolated"])
    return {"pattern": pattern(rng), "behavior": behavior, "invert": rng.random() < 0.3}


def _byte_level(rng):
    return flags(rng, "add_prefix_space", "trim_offsets", "use_regex")


def _metaspace(rng):
    scheme = rng.choice(["always", "first", "never"])
    return {"replacement": rng.choice("▁▁▁▁_a "), "prepend_scheme": scheme, **flags(rng, "split")}


def _ctc(rng):
    tokens = {"pad_token": rng.choice(["<s>", "a", ""]), "word_delimiter_token": rng.choice("▁-b")}
    return tokens | flags(rng, "cleanup")


def _strip(rng):
    return {
        "content": rng.choice("  a▁"),
        "start": rng.randrange(3),
        "stop": rng.choice([0, 0, 1, 2]),
    }


NORMALIZERS = [
    *((kind, None) for kind in ["NFC", "NFD", "NFKC", "NFKD", "Lowercase", "StripAccents", "Nmt"]),
    ("ByteLevel", None),
    ("Strip", lambda rng: flags(rng, "strip_left", "strip_right")),
    ("Prepend", lambda rng: {"prepend": rng.choice(["▁", "▁", " ", "ab", "\u0301"])}),
    *[("Replace", lambda rng: _replace(rng, may_be_empty=False))] * 2,
    *[("BertNormalizer", _bert)] * 2,
    *[("Precompiled", lambda rng: {"precompiled_charsmap": CHARSMAP})] * 2,
]
PRE_TOKENIZERS = [
    *[("Split", _split)] * 4,
    *[("ByteLevel", _byte_level), ("Metaspace", _metaspace)] * 3,
    *((k, None) for k in ["WhitespaceSplit", "Whitespace", "BertPreTokenizer", "UnicodeScripts"]),
    ("Punctuation", lambda rng: {"behavior": rng.choice(BEHAVIORS)}),
    ("Digits", lambda rng: flags(rng, "individual_digits")),
    ("CharDelimiterSplit", lambda rng: {"delimiter": rng.choice(" a-▁é")}),
    ("FixedLength", lambda rng: {"length": rng.choice([1, 2, 3, 5, 40])}),
]
DECODERS = [
    *[("ByteLevel", _byte_level), ("ByteFallback", None)] * 2,
    ("Metaspace", _metaspace),
    ("WordPiece", lambda rng: {"prefix": rng.choice(["##", "▁", ""]), **flags(rng, "cleanup")}),
    ("BPEDecoder", lambda rng: {"suffix": rng.choice(["</w>", "a", ""])}),
    ("CTC", _ctc),
    ("Strip", _strip),
    ("Replace", _replace),
    ("Fuse", None),
]


def normalizer(rng, rewritten_later):
    """Text that stands for no input breaks `tokenizers` if rewritten, so it is only added last."""
    step = _stage(rng, "normalizers", NORMALIZERS) if rng.random() < 0.7 else None
    if rewritten_later or rng.random() < 0.92:
        return step
    last = {"type": "Replace", **_replace(rng), "pattern": rng.choice(EMPTY_MATCHERS)}
    if rng.random() < 0.1:
        last = {"type": "Prepend", "prepend": ""}
    return {"type": "Sequence", "normalizers": [step, last] if step else [last]}


def pre_tokenizer(rng):
    return _stage(rng, "pretokenizers", PRE_TOKENIZERS) if rng.random() < 0.88 else None


def decoder(rng):
    return _stage(rng, "decoders", DECODERS) if rng.random() < 0.9 else None


def post_processor(rng):
    ends = {"cls": ["<s>", rng.randrange(9)], "sep": ["</s>", rng.randrange(900)]}
    adder = rng.choice(
        [
            None,
            {"type": "BertProcessing", **ends},
            {"type": "RobertaProcessing", **ends, **flags(rng, "trim_offsets", "add_prefix_space")},
            *[_template(rng)] * 2,
        ]
    )
    if rng.random() < 0.6:
        return adder
    before, after = ({"type": "ByteLevel", **_byte_level(rng)} for _ in range(2))
    steps = [rng.random() < 0.7 and before, adder, rng.random() < 0.3 and after]
    steps = [step for step in steps if step]
    return before if steps == [before] else {"type": "Sequence", "processors": steps}


def _template(rng):
    def items(texts):
        names = [("Sequence", text) for text in texts]
        for _ in range(rng.randrange(4)):
            names.insert(rng.randint(0, len(names)), ("SpecialToken", rng.choice("xxyyz")))
        return [{kind: {"id": name, "type_id": rng.choice([0, 0, 1, 2])}} for kind, name in names]

    specials = {"x": {0: "<s>"}, "y": {700: " </s>"}, "z": rng.choice([{}, {5: "a", 2: "b"}])}
    return {
        "type": "TemplateProcessing",
        "single": items("A" if rng.random() < 0.96 else "AA"),
        "pair": items(rng.choice(["AB", "AB", "BA"] if rng.random() < 0.92 else ["A", "B", "ABA"])),
        "special_tokens": {
            name: {"id": name, "ids": list(tokens), "tokens": list(tokens.values())}
            for name, tokens in specials.items()
        },
    }
