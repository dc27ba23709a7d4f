"""Hold both engines' decoders to `tokenizers` and to each other, under a random decoder."""

import json
from os.path import commonprefix

import tokenizers

from isotok.reference import ReferenceEngine
from isotok.request import SKIP_SPECIAL, STRICT
from isotok.spec.finishing import NOTHING
from support import random_stages
from support.documents import added
from support.engines import ENGINES, native_engine, spec_of
from support.refusals import is_refusal, our_result, their_result

TOKENS = [
    "a", "b", " ", "▁", "▁a", "##a", "a</w>", "</w>b", "<pad>", "|", ".", "'", "n't", "Ġ", "Ã", "©",
    "ð", "ŁĮ", "Ĭ", "<0x41>", "<0xC3>", "<0xA9>", "<0x20>", "<0xE2>", "<0x96>", "<0x81>", "<0xED>",
    "é", "aa", "ab", "-", "<", "<|", "1", "٣", "|>", "<|1.20|>", "</", "w>", "\u3000", "\ufffd",
]  # fmt: skip
ADDED = [added("<s>", "special"), added("<0x42>"), added("<pad>", "special"), added("é▁")]


def check_random_decoder(rng, finishing=NOTHING):
    """Returns how many sequences of ids were compared."""
    steps = [random_stages.decoder(rng) for _ in range(rng.randint(1, 3))]
    if rng.random() < 0.4:
        steps.insert(rng.randrange(len(steps) + 1), {"type": rng.choice(["Fuse", "ByteFallback"])})
    decoder = {"type": "Sequence", "decoders": list(filter(None, steps))} if any(steps) else None
    model = {"type": "WordLevel", "vocab": {t: i for i, t in enumerate(TOKENS)}, "unk_token": "a"}
    document = {"version": "1.0", "model": model, "decoder": decoder, "added_tokens": ADDED}
    spec, reference = spec_of(document), tokenizers.Tokenizer.from_str(json.dumps(document))
    engines = [ReferenceEngine(spec, finishing)]
    if "native" in ENGINES:
        engines.append(native_engine(spec, finishing=finishing))
    compared = 0
    for _ in range(20):
        likely = rng.sample(range(len(TOKENS) + 5), rng.choice([4, 12, 40]))
        ids, options = rng.choices(likely, k=rng.randint(0, 9)), rng.randrange(4)
        whole = our_result(engines[0].decode, ids, options)
        if finishing == NOTHING and options <= SKIP_SPECIAL:
            assert whole == their_result(reference.decode, ids, bool(options)), (decoder, ids)
        if not is_refusal(whole):
            _check_ids(engines, ids, options, whole, rng)
            compared += 1
    return compared


def _check_ids(engines, ids, options, whole, rng):
    cut = rng.randint(0, len(ids))
    stops = [
        whole[at : at + rng.randint(1, 3)] + rng.choice(["", "", "x"]) for at in _places(whole, rng)
    ]
    tokens = [token for token in map(engines[0].token, ids) if token is not None]
    results = []
    for engine in engines:
        assert engine.decode(ids, options) == whole, ids
        is_valid = _is_valid(engine, ids, options)
        text = "".join(_streamed(engine.stream(options, (), ()), ids))
        assert text == whole or not is_valid, ids
        _check_stops(engine.stream(options, (), stops), ids, stops, text)
        after = our_result(
            lambda e=engine: "".join(_streamed(e.stream(options, ids[:cut], ()), ids[cut:]))
        )
        before = our_result(engine.decode, ids[:cut], options)
        if is_valid and not is_refusal(before):
            assert after == whole[len(commonprefix([before, whole])) :], (ids, cut)
        token_bytes = [our_result(engine.token_bytes, id) for id in ids if engine.token(id)]
        results.append((is_valid, text, after, our_result(engine.join, tokens), token_bytes))
    assert results[0] == results[-1], (ids, cut)


def _places(text, rng):
    return [rng.randrange(len(text)) for _ in range(rng.randint(1, 3))] if text else []


def _check_stops(stream, ids, stops, text):
    found = [(text.find(stop), len(stop), stop) for stop in stops if stop in text]
    end, _, stop = min(found, default=(None, 0, None))
    assert ("".join(_streamed(stream, ids)), stream.stopped) == (text[:end], stop), (ids, stops)


def _is_valid(engine, ids, options):
    try:
        engine.decode(ids, options | STRICT)
    except UnicodeDecodeError:
        return False
    return True


def _streamed(stream, ids):
    return [*map(stream.step, ids), stream.flush()]
