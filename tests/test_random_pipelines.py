"""Hold both engines to `tokenizers` on random small pipelines.

ISOTOK_PIPELINES says how many, and ISOTOK_FIRST_SEED where to start. A failure names its seed.
"""

import copy
import json
import os
import re

import numpy as np
import pytest
from support.engines import COLUMNS, ENGINES, build_engine, encode_batch, expected_batch, spec_of
from support.pipelines import random_call, random_case
from support.refusals import is_refusal, our_result, refusal, their_result
from tokenizers import Tokenizer

from isotok.request import LITERAL, MATCH, SPLIT, Request

COUNT = int(os.environ.get("ISOTOK_PIPELINES", 600))
FIRST_SEED = int(os.environ.get("ISOTOK_FIRST_SEED", 0))
SHARDS = 4
# What docs/architecture.md leaves to Python altogether.
NOT_NATIVE = "dropout|in fallback bytes|match the empty|prepends an empty|text exactly once"
NUMERIC_COLUMNS = COLUMNS.keys() - {"word_ids", "sequence_ids", "tokens"}

os.environ["RUST_BACKTRACE"] = "0"  # some panics are expected, and their traces are slow to print


@pytest.mark.slow
@pytest.mark.parametrize("shard", range(SHARDS))
def test_engines_equal_tokenizers(shard):
    for seed in range(FIRST_SEED + shard, FIRST_SEED + COUNT, SHARDS):
        try:
            check_pipeline(seed)
        except Exception as error:
            error.add_note(f"Repeat with ISOTOK_FIRST_SEED={seed} ISOTOK_PIPELINES=1")
            raise


def check_pipeline(seed):
    case = random_case(seed)
    spec, reference = spec_of(case.document), Tokenizer.from_str(json.dumps(case.document))
    engines = engines_for(spec)
    thorough = seed % 10 == 0  # many pipelines find more than many texts on one
    calls = [random_call(case) for _ in range(4 if thorough else 1)]
    if not thorough:
        case.texts = case.rng.sample(case.texts, 2)
    for ours in engines:
        check_texts(ours, reference, case, thorough)
        for call in calls:
            check_call(ours, reference, case, *copy.deepcopy(call))
        if thorough:
            check_vocabulary(ours, reference)
            check_literal(ours, reference, case)
    if thorough:
        check_trusted_ranges(engines[-1], engines[0], case)


def engines_for(spec):
    engines = [build_engine(spec, "python")]
    if "native" in ENGINES:
        from isotok.compile import LeftToPython

        try:
            engines.append(build_engine(spec, "native"))
        except LeftToPython as reason:
            assert re.search(NOT_NATIVE, str(reason)), reason
    return engines


def known_ids(reference):
    return range(max(reference.get_vocab().values(), default=0) + 3)


def check_vocabulary(ours, reference):
    assert ours.vocab() == reference.get_vocab()
    ids, tokens = known_ids(reference), [*reference.get_vocab(), "", "no token"]
    assert list(map(ours.token, ids)) == list(map(reference.id_to_token, ids))
    assert list(map(ours.token_id, tokens)) == list(map(reference.token_to_id, tokens))


def check_texts(ours, reference, case, thorough):
    rng = case.rng
    for text in case.texts:
        add, specials = rng.random() < 0.5, rng.choice([MATCH, MATCH, SPLIT])
        request = Request(columns=list(COLUMNS), add_special_tokens=add, specials=specials)
        expected = their_result(expected_batch, reference, [text], None, request)
        for cache in ("cold", "warm"):
            assert our_result(encode_batch, ours, [text], None, request) == expected, (text, cache)
        if not is_refusal(expected):  # the strings alone take a shorter way
            assert (
                ours.encoder(request.changed(columns=["tokens"])).first(text)
                == expected["tokens"][0]
            )
        ids = expected if is_refusal(expected) else expected["input_ids"][0]
        assert our_result(ours.encode, text, add, specials) == ids, text
        if not is_refusal(ids):
            check_decode(ours, reference, ids, rng.random() < 0.5)
    if thorough and not is_refusal(ids):
        flat, bounds = ours.encode_flat([text, text.encode()], add, specials)
        assert (flat.tolist(), bounds.tolist()) == (ids + ids, [0, len(ids), 2 * len(ids)])
        assert ours.count([text], add, specials, 7) == [min(len(ids), 7)]
    known = known_ids(reference)
    check_decode(ours, reference, rng.choices(known, k=rng.randrange(12)), rng.random() < 0.5)


def check_decode(ours, reference, ids, skip):
    assert our_result(ours.decode, ids, skip) == their_result(reference.decode, ids, skip), ids


def check_call(ours, reference, case, texts, pairs, request):
    expected = their_result(expected_batch, reference, texts, pairs, request)
    found = our_result(encode_batch, ours, texts, pairs, request)
    if is_refusal(expected):  # of several texts that fail, `tokenizers` names any
        samples = zip(texts, pairs or [None] * len(texts), strict=True)
        each = (their_result(expected_batch, reference, [a], [b], request) for a, b in samples)
        expected = refusal(*(cause for one in each if is_refusal(one) for cause in one.causes))
    if request.max_length is not None:
        kinds = [pair is not None for pair in pairs or [None]]
        added = max(map(reference.num_special_tokens_to_add, kinds)) * request.add_special_tokens
        room = request.max_length - added
        if room < 0:  # `tokenizers` ignores the limit
            expected = refusal("no room", *getattr(expected, "causes", ()))
        repeats, omits = template_oddities(case.document["post_processor"])
        if (
            found == refusal("no room", "repeated text")
            and request.overflow
            and (room <= 1 or repeats)
        ):
            return  # the windows that `tokenizers` gives here are longer than max_length
        if found != expected and fails_uncut(reference, texts, pairs, request):
            return  # the kernel stops early, before the part that needs a missing unk token
        if omits and not (is_refusal(found) or is_refusal(expected)):
            # No window shows that such a text was cut.
            expected["truncated"] = found["truncated"]
    assert found == expected, (texts, pairs, vars(request))
    if request.split_into_words and not is_refusal(expected):  # without offsets, another way
        brief = request.changed(columns=["input_ids", "word_ids"])
        wanted = expected_batch(reference, texts, pairs, brief)
        for cache in ("cold", "warm"):
            assert encode_batch(ours, texts, pairs, brief) == wanted, (texts, cache)
    if not is_refusal(expected) and case.rng.random() < 0.3:
        check_arrays(ours, texts, pairs, request, expected)


def fails_uncut(reference, texts, pairs, request):
    uncut = Request(specials=request.specials, split_into_words=request.split_into_words)
    return is_refusal(their_result(expected_batch, reference, texts, pairs, uncut))


def check_arrays(ours, texts, pairs, request, expected):
    request.arrays = True
    request.columns = [name for name in request.columns if name in NUMERIC_COLUMNS]
    found = our_result(encode_batch, ours, texts, pairs, request)
    for name in request.columns:
        if len(set(map(len, expected[name]))) > 1:
            assert found == refusal("ragged")
        else:
            assert found[name].dtype == np.int64
            assert found[name].tolist() == np.array(expected[name]).tolist()


def template_oddities(processor):
    """Whether a template repeats a text, and whether one leaves a text out."""
    steps = processor.get("processors", [processor]) if processor else []
    counts = [
        sum(item.get("Sequence", {}).get("id") == text for item in step[kind])
        for step in steps
        if step["type"] == "TemplateProcessing"
        for kind, text in [("single", "A"), ("pair", "A"), ("pair", "B")]
    ]
    return 2 in counts, 0 in counts


def check_literal(ours, reference, case):
    """LITERAL equals `tokenizers` on a copy of the model in which no text can spell a special."""
    added = reference.get_added_tokens_decoder()
    model = case.document["model"]
    unk = model["unk_id"] if "unk_id" in model else model["vocab"].get(model["unk_token"])
    hidden = {token.content for id, token in added.items() if token.special and id != unk}
    oracle = Tokenizer.from_str(json.dumps(without_entries(case.document, hidden)))
    real_ids = {oracle.token_to_id(token.content): id for id, token in added.items()}
    for text in case.rng.sample(case.texts, 2):
        trusted = [(0, len(text))] if case.rng.random() < 0.3 else []
        options = {"columns": ["input_ids", "offset_mapping"], "add_special_tokens": False}
        plain = Request(specials=MATCH if trusted else SPLIT, **options)
        expected = their_result(expected_batch, oracle, [text], None, plain)
        if not is_refusal(expected):
            expected["input_ids"] = [[real_ids.get(id, id) for id in expected["input_ids"][0]]]
        literal = Request(specials=LITERAL, **options)
        found = our_result(
            encode_batch, ours, [text], None, literal, [trusted] if trusted else None
        )
        if trusted and not is_refusal(found):
            assert found.pop("passed_over_special") is False
        assert found == expected, text
        if not is_refusal(expected) and not trusted:
            assert [ours.encode(text, False, LITERAL)] == expected["input_ids"], text


def without_entries(document, hidden):
    """The entries keep their ids and scores, under names that occur in no text."""

    def renamed(token):
        return "\uf8ff" + token if token in hidden else token

    model = copy.copy(document["model"])
    if model["type"] == "Unigram":
        model["vocab"] = [[renamed(piece), score] for piece, score in model["vocab"]]
    else:
        model["vocab"] = {renamed(token): id for token, id in model["vocab"].items()}
    if model["type"] == "BPE":
        skip = len(model["continuing_subword_prefix"] or "")
        pairs = [merge.split(" ") if isinstance(merge, str) else merge for merge in model["merges"]]
        model["merges"] = [[a, b] for a, b in pairs if hidden.isdisjoint([a, b, a + b[skip:]])]
    return document | {"model": model}


def check_trusted_ranges(ours, python, case):
    """`tokenizers` has nothing like them, so the Python engine is the oracle."""
    text = case.rng.choice(case.texts)
    ends = sorted(case.rng.choices(range(len(text) + 1), k=4))
    trusted = [(ends[0], ends[1]), (ends[2], ends[3])]
    for columns in (list(COLUMNS), ["input_ids"]):
        arguments = [text], None, Request(columns=columns, specials=LITERAL), [trusted]
        found, expected = (our_result(encode_batch, each, *arguments) for each in (ours, python))
        if not is_refusal(expected) and not is_refusal(found):
            assert found.pop("passed_over_special") >= expected.pop("passed_over_special")
        assert found == expected, (text, trusted)
