"""Random models whose vocabularies are cut from given words, so that merges and matches happen."""

from itertools import pairwise

BYTE_TOKENS = [f"<0x{byte:02X}>" for byte in range(256)]


def model(rng, words, extras):
    """`extras` are strings that may be entries too, such as the contents of added tokens."""
    kind = rng.choice([_bpe, _bpe, _bpe, _bpe, _unigram, _unigram, _wordpiece, _wordpiece, _level])
    return kind(rng, words or ["a"], _some(rng, extras, 0.5))


def _some(rng, items, share):
    return [item for item in dict.fromkeys(items) if rng.random() < share]


def _coverage(rng):
    return rng.choice([1, 1, 0.95, 0.7])


def _unk(rng):
    """Now and then the vocabulary lacks it."""
    return ["<unk>"] if rng.random() < 0.97 else []


def _bytes(rng, wanted):
    return _some(rng, BYTE_TOKENS, rng.choice([1, 1, 0.8])) if wanted or rng.random() < 0.1 else []


def _numbered(rng, tokens):
    tokens = list(dict.fromkeys(tokens))
    if rng.random() < 0.7:
        rng.shuffle(tokens)
    gap_at = rng.randint(0, len(tokens)) if rng.random() < 0.1 else len(tokens)
    return {token: id + 1000 * (id >= gap_at) for id, token in enumerate(tokens)}


def _parts(rng, words):
    """Random substrings, each with its place in its word."""
    for word in rng.choices(words, k=rng.choice([5, 30, 80])):
        start = rng.choice([0, rng.randrange(len(word))])
        yield start, word[start : start + rng.choice([2, 2, 3, 4, 6, 20])]


def _bpe(rng, words, extras):
    prefix = rng.choice(["##", "▁"]) if rng.random() < 0.15 else ""
    suffix = rng.choice(["</w>", "a"]) if rng.random() < 0.2 else ""
    options = {
        "unk_token": rng.choice([None, "<unk>"]),
        "continuing_subword_prefix": prefix or rng.choice([None, ""]),
        "end_of_word_suffix": suffix or rng.choice([None, ""]),
        "dropout": rng.choice([None, 0.0]) if rng.random() < 0.97 else 1.0,
        **{flag: rng.random() < 0.35 for flag in ["fuse_unk", "byte_fallback", "ignore_merges"]},
    }
    rows = [[word[0], *(prefix + char for char in word[1:])] for word in words]
    for row in rows:
        row[-1] += suffix
    tokens = _some(rng, (symbol for row in rows for symbol in row), _coverage(rng))
    tokens += _unk(rng) + _bytes(rng, options["byte_fallback"])
    merges = _merges(rng, rows, set(tokens), prefix)
    if not prefix and rng.random() < 0.2:  # unk and byte tokens merge like any others
        merges += [[token, token] for token in ("<unk>", "<0x80>") if token in tokens]
        merges += [["<0xCC>", "<0x81>"]] if {"<0xCC>", "<0x81>"} <= set(tokens) else []
    tokens += [left + right[len(prefix) :] for left, right in merges]
    tokens += extras + _some(rng, words, 0.15)
    if rng.random() < 0.3 and not any(" " in left + right for left, right in merges):
        merges = [" ".join(merge) for merge in merges]
    return {"type": "BPE", **options, "vocab": _numbered(rng, tokens), "merges": merges}


def _merges(rng, rows, known, prefix):
    """Mostly in an order that training could give; else shuffled, with repeats."""
    merges = []
    for row in rng.choices(rows, k=rng.choice([0, 10, 40, 120])):
        places = [at for at, pair in enumerate(pairwise(row)) if known.issuperset(pair)]
        if places:
            at = rng.choice(places)
            merges.append(row[at : at + 2])
            row[at : at + 2] = [row[at] + row[at + 1][len(prefix) :]]
            known.add(row[at])
    if rng.random() < 0.3:
        rng.shuffle(merges)
        return merges
    return [list(pair) for pair in dict.fromkeys(map(tuple, merges))]


def _unigram(rng, words, extras):
    byte_fallback = rng.random() < 0.35
    pieces = _some(rng, "".join(words), _coverage(rng)) + [part for _, part in _parts(rng, words)]
    pieces += ["<unk>", *extras, *_bytes(rng, byte_fallback)]
    if rng.random() < 0.8:
        pieces = list(dict.fromkeys(pieces))
    rng.shuffle(pieces)
    score = rng.choice(
        [
            lambda: -float(rng.randint(1, 3)),  # ties
            lambda: -rng.randint(1, 9) / 10,  # ties that rounding decides
            lambda: -15 * rng.random(),
            lambda: rng.uniform(-30, 30),
            lambda: rng.uniform(25, 30),  # unk edges beat pieces
        ]
    )
    return {
        "type": "Unigram",
        "unk_id": pieces.index("<unk>") if _unk(rng) else rng.choice([None, 0]),
        "byte_fallback": byte_fallback,
        "vocab": [[piece, score()] for piece in pieces],
    }


def _wordpiece(rng, words, extras):
    prefix = rng.choice(["##", "##", "##", "", "▁", "a"])
    letters = [start + char for char in "".join(words) for start in ("", prefix)]
    parts = [prefix * bool(start) + part for start, part in _parts(rng, words)]
    return {
        "type": "WordPiece",
        "unk_token": "<unk>",
        "continuing_subword_prefix": prefix,
        "max_input_chars_per_word": rng.choice([100, 100, 100, 1000, 6, 2]),
        "vocab": _numbered(rng, _some(rng, letters, _coverage(rng)) + parts + extras + _unk(rng)),
    }


def _level(rng, words, extras):
    vocab = _numbered(rng, _some(rng, words, _coverage(rng)) + extras + _unk(rng))
    return {"type": "WordLevel", "unk_token": "<unk>", "vocab": vocab}
