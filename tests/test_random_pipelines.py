"""Hold both engines to `tokenizers` on random small pipelines.

ISOTOK_PIPELINES says how many, and ISOTOK_FIRST_SEED where to start. A failure names its seed.
"""

import copy
import json
import os

import numpy as np
import pytest
from support.engines import COLUMNS, ENGINES, build_engine, expected_batch, spec_of
from support.pipelines import random_call, random_case
from tokenizers import Tokenizer

from isotok.request import LITERAL, MATCH, SPLIT, Request

COUNT = int(os.environ.get("ISOTOK_PIPELINES", 600))
FIRST_SEED = int(os.environ.get("ISOTOK_FIRST_SEED", 0))
SHARDS = 4
REFUSED = "refused"
NUMERIC_COLUMNS = COLUMNS.keys() - {"word_ids", "sequence_ids", "tokens"}

os.environ["RUST_BACKTRACE"] = "0"  # some panics are expected, and their traces are slow to print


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
    engines = [build_engine(spec, engine) for engine in ENGINES]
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


def our_result(function, *arguments):
    try:
        return function(*arguments)
    except ValueError:
        return REFUSED


def their_result(function, *arguments):
    try:
        return function(*arguments)
    except BaseException as error:  # a Rust panic is no Exception
        if type(error).__name__ not in ("Exception", "ValueError", "PanicException"):
            raise
        return REFUSED


def check_vocabulary(ours, reference):
    assert ours.vocab() == reference.get_vocab()
    ids = range(max([0, *reference.get_vocab().values(), *ours.tokens()]) + 2)
    assert list(map(ours.tokens().get, ids)) == list(map(reference.id_to_token, ids))


def check_texts(ours, reference, case, thorough):
    rng = case.rng
    for text in case.texts:
        add, specials = rng.random() < 0.5, rng.choice([MATCH, MATCH, SPLIT])
        request = Request(columns=list(COLUMNS), add_special_tokens=add, specials=specials)
        expected = their_result(expected_batch, reference, [text], None, request)
        assert our_result(ours.encode_batch, [text], None, request) == expected, text
        ids = REFUSED if expected == REFUSED else expected["input_ids"][0]
        assert our_result(ours.encode, text, add, specials) == ids, text
        if ids != REFUSED:
            check_decode(ours, reference, ids, rng.random() < 0.5)
    if thorough and ids != REFUSED:
        flat, bounds = ours.encode_flat([text, text.encode()], add, specials)
        assert (flat.tolist(), bounds.tolist()) == (ids + ids, [0, len(ids), 2 * len(ids)])
        assert ours.count([text], add, specials, 7) == [min(len(ids), 7)]
    known = range(max(ours.tokens(), default=0) + 3)
    check_decode(ours, reference, rng.choices(known, k=rng.randrange(12)), rng.random() < 0.5)


def check_decode(ours, reference, ids, skip):
    assert our_result(ours.decode, ids, skip) == their_result(reference.decode, ids, skip), ids


def check_call(ours, reference, case, texts, pairs, request):
    expected = their_result(expected_batch, reference, texts, pairs, request)
    found = our_result(ours.encode_batch, texts, pairs, request)
    if request.max_length is not None:
        kinds = [pair is not None for pair in pairs or [None]]
        added = max(map(reference.num_special_tokens_to_add, kinds)) * request.add_special_tokens
        room = request.max_length - added
        if room < 0:  # `tokenizers` ignores the limit
            expected = REFUSED
        repeats, omits = template_oddities(case.document["post_processor"])
        if found == REFUSED and request.overflow and (room <= 1 or repeats):
            return  # the windows that `tokenizers` gives here are longer than max_length
        if expected == REFUSED != found and fails_uncut(reference, texts, pairs, request):
            return  # the kernel stops early, before the part that needs a missing unk token
        if omits and REFUSED not in (found, expected):  # no window shows that such a text was cut
            expected["truncated"] = found["truncated"]
    assert found == expected, (texts, pairs, vars(request))
    if expected != REFUSED and case.rng.random() < 0.3:
        check_arrays(ours, texts, pairs, request, expected)


def fails_uncut(reference, texts, pairs, request):
    uncut = Request(specials=request.specials, split_into_words=request.split_into_words)
    return their_result(expected_batch, reference, texts, pairs, uncut) == REFUSED


def check_arrays(ours, texts, pairs, request, expected):
    request.arrays = True
    request.columns = [name for name in request.columns if name in NUMERIC_COLUMNS]
    found = our_result(ours.encode_batch, texts, pairs, request)
    for name in request.columns:
        if len(set(map(len, expected[name]))) > 1:
            assert found == REFUSED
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
        if expected != REFUSED:
            expected["input_ids"] = [[real_ids.get(id, id) for id in expected["input_ids"][0]]]
        literal = Request(specials=LITERAL, trusted=trusted, **options)
        assert our_result(ours.encode_batch, [text], None, literal) == expected, text
        if expected != REFUSED and not trusted:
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
    request = Request(columns=list(COLUMNS), specials=LITERAL, trusted=trusted)
    expected = our_result(python.encode_batch, [text], None, request)
    assert our_result(ours.encode_batch, [text], None, request) == expected, (text, trusted)
