"""Short ways to write the parts of a small tokenizer.json."""


def stage(kind, **fields):
    return {"type": kind, **fields}


def _vocab(tokens):
    return {token: id for id, token in enumerate(dict.fromkeys(tokens))}


def bpe(symbols, *merges, **options):
    """The vocabulary is `symbols` and what the merges give."""
    tokens = [*symbols, *(merge.replace(" ", "") for merge in merges)]
    return stage("BPE", vocab=_vocab(tokens), merges=list(merges), **options)


def unigram(scores, **options):
    pieces = [["<unk>", 0.0], *map(list, scores.items())]
    return stage("Unigram", vocab=pieces, **{"unk_id": 0, **options})


def wordpiece(*tokens, limit=100):
    options = {"continuing_subword_prefix": "##", "max_input_chars_per_word": limit}
    return stage("WordPiece", vocab=_vocab(["<unk>", *tokens]), unk_token="<unk>", **options)


def added(content, *flags):
    names = ["single_word", "lstrip", "rstrip", "normalized", "special"]
    return {"id": 0, "content": content, **{name: name in flags for name in names}}


def replace(regex, content):
    return stage("Replace", pattern={"Regex": regex}, content=content)


def split(regex, behavior, invert=False):
    return stage("Split", pattern={"Regex": regex}, behavior=behavior, invert=invert)


def byte_level(prefix_space=False, trim=False):
    return stage("ByteLevel", add_prefix_space=prefix_space, trim_offsets=trim)


def metaspace(scheme="always"):
    return stage("Metaspace", replacement="▁", prepend_scheme=scheme)


def template(single, pair):
    """Items are written as `A`, `B:1` or `<s>`; the one special token has the id 99."""

    def item(word):
        name, _, type_id = word.partition(":")
        kind = "Sequence" if name in "AB" else "SpecialToken"
        return {kind: {"id": name, "type_id": int(type_id or 0)}}

    return stage(
        "TemplateProcessing",
        single=[item(word) for word in single.split()],
        pair=[item(word) for word in pair.split()],
        special_tokens={"<s>": {"id": "<s>", "ids": [99], "tokens": ["<s>"]}},
    )
