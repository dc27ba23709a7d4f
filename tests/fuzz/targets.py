"""What is fuzzed. A target makes a case from a seed, and raises or crashes if isotok fails it.

A damaged file must be refused with a `SpecError`, or else give the same results on both engines.
Damaged tables may give any result, but never a wild access.
"""

import base64
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import pytest
from fuzz.damage import damaged_bytes, damaged_tables
from support import other_formats, random_patterns, random_stages
from support.charsmaps import RULES, charsmap
from support.data import FIXTURES
from support.decoders import check_random_decoder
from support.documents import bpe, replace, split, stage, unigram
from support.engines import COLUMNS, encode_batch, machine_of, native_engine, spec_of
from support.fixtures import NAMES
from support.pipelines import FRAGMENTS, random_call, random_case
from support.refusals import is_refusal, our_result
from support.sample_files import ONE_OF_EACH, encoded, mutated
from support.table_files import HEADER, resealed

from isotok import SpecError, Tokenizer, train
from isotok._kernel import BadTable, Base, DecodeStream, Encoder, Machine, Tables, pack
from isotok.compile import LeftToPython, compile_base, compile_layer
from isotok.formats import dlib
from isotok.reference import ReferenceEngine
from isotok.request import LITERAL, MATCH, Request
from isotok.spec.finishing import Finishing

EVERYTHING = Request(columns=list(COLUMNS))


def loader(seed):
    rng = Random(seed)
    if rng.random() < 0.25:
        name, data = rng.choice(_other_files())
        return _check_files({name: damaged_bytes(data, rng)}, _texts(rng))
    folder = FIXTURES / rng.choice(NAMES)
    documents = {path.name: json.loads(path.read_bytes()) for path in folder.glob("tokenizer*")}
    if rng.random() < 0.6:
        newer = [json.loads(path.read_bytes()) for path in sorted(FIXTURES.glob("version2/*.v2.*"))]
        documents["tokenizer.json"] = rng.choice([*ONE_OF_EACH.values(), *newer])
    files = {name: encoded(document) for name, document in documents.items()}
    name = rng.choice(["tokenizer.json", "tokenizer.json", "tokenizer_config.json"])
    if rng.random() < 0.8:
        files[name] = encoded(mutated(documents[name], rng))
    else:
        files[name] = damaged_bytes(files[name], rng)
    return _check_files(files, _texts(rng))


def patterns(seed):
    rng = Random(seed)
    alphabet = rng.choice(random_patterns.ALPHABETS)
    source = rng.choice([random_patterns.random_pattern(rng, alphabet)] * 2 + [_real_pattern(rng)])
    if rng.random() < 0.5:
        source = damaged_bytes(source.encode(), rng).decode(errors="ignore")
    step = rng.choice(
        [
            {"pre_tokenizer": split(source, rng.choice(random_stages.BEHAVIORS))},
            {"normalizer": replace(source, "·")},
        ]
    )
    _check_step(step, random_patterns.random_texts(rng, alphabet))


def precompiled(seed):
    rng = Random(seed)
    rules = dict(rng.sample(sorted(RULES.items()), rng.randint(1, 4)))
    data = damaged_bytes(base64.b64decode(charsmap(rules)), rng, resize=rng.random() < 0.2)
    step = stage("Precompiled", precompiled_charsmap=base64.b64encode(data).decode())
    _check_step({"normalizer": step}, ["".join(rng.choices([*rules, *RULES], k=12)), *rules])


def dlib_file(seed):
    rng = Random(seed)
    data = dlib.write(dlib.spec_of(["<s>", "</s>"], [(97, 98), (258, 258), (32, 259)]))
    at = rng.choice([0, 17, 17, len(data) - 50])  # the rest only lists the 256 bytes
    size = rng.choice([70, 70, len(data)])
    data = data[:at] + damaged_bytes(data[at : at + size], rng) + data[at + size :]
    _check_files({dlib.FILE_NAME: data}, [" abab<s>ab", *_texts(rng)])


def tables(seed):
    """Past the checksum, so only the kernel's own checks stand in the way."""
    case = random_case(seed)
    try:
        spec = spec_of(case.document)
        (base, python_stages), layer = compile_base(spec), compile_layer(spec, _finishing(case.rng))
    except LeftToPython:
        return
    literal_base = partial(Base, Tables.of(base))
    for _ in range(0 if python_stages else 60):
        try:
            if case.rng.random() < 0.8:
                machine = machine_of(damaged_tables(base, case.rng), layer, literal_base)
            else:
                machine = machine_of(base, damaged_tables(layer, case.rng), literal_base)
        except BadTable:
            continue
        for call in _calls(case):
            with suppress(ValueError, RuntimeError):  # such as a token that is not UTF-8
                call(machine)


def table_file(seed):
    """The tree at the start of a file is damaged, and the checksum mended."""
    rng, (file, layer) = Random(seed), _table_file()
    end = HEADER + rng.choice([200, 4000])
    damaged = file[:HEADER] + damaged_bytes(file[HEADER:end], rng, rng.random() < 0.2) + file[end:]
    with TemporaryDirectory() as folder, suppress(BadTable):
        path = other_formats.written(Path(folder), "file", resealed(damaged))
        machine = Machine(Base(Tables.open(bytes(path))), Tables.of(layer), None, 1)
        with suppress(ValueError):  # damaged tables may lack a character, or hold no UTF-8
            machine.decode(machine.encode(_texts(rng)[0], True, MATCH), 0)


def decoder(seed):
    rng = Random(seed)
    check_random_decoder(rng, _finishing(rng))


def engines(seed):
    """The kernel against the reference engine."""
    case = random_case(seed)
    rng, spec = case.rng, spec_of(case.document)
    try:
        native = native_engine(spec, threads=3)
    except LeftToPython:
        return
    reference = ReferenceEngine(spec)
    for text in case.texts:
        _assert_same(native.encode, reference.encode, text, True, rng.choice([MATCH, LITERAL]))
    _assert_same(
        native.encoder(EVERYTHING).batch,
        reference.encoder(EVERYTHING).batch,
        case.texts[:4],
        None,
    )
    ids = rng.choices(range(max(reference.vocab().values(), default=0) + 3), k=20)
    _assert_same(native.decode, reference.decode, ids, rng.random() < 0.5)
    texts, pairs, request = random_call(case)
    expected = our_result(encode_batch, reference, texts, pairs, request)
    if not is_refusal(expected):  # the kernel may stop before the part of a text that fails
        assert _result(encode_batch, native, texts, pairs, request) == expected
    if seed % 40 == 0 and not compile_base(spec)[1]:  # long enough for seams and threads
        text = "".join(rng.choice(case.texts)[:50] for _ in range(9000))
        whole = our_result(native.encoder(EVERYTHING).first, text)  # offsets take no seams
        assert is_refusal(whole) or native.encode(text, True, MATCH) == whole


def failed_batch(seed):
    """The model fails on one text while the words of others wait, and the engine carries on."""
    rng = Random(seed)
    model = bpe("ab", "a b", unk_token="?")
    spec = spec_of({"version": "1.0", "pre_tokenizer": {"type": "WhitespaceSplit"}, "model": model})
    native, reference = native_engine(spec), ReferenceEngine(spec)
    size = rng.choice([3, 20, 250])
    texts = ["".join(rng.choices("ab", k=size)) for _ in range(rng.choice([2, 255, 600]))]
    bad = rng.randint(len(texts) // 2, len(texts))
    with pytest.raises(ValueError, match=f"text {bad}: "):
        native.encode_flat([*texts[:bad], "c", *texts[bad:]], False, MATCH)
    for text in rng.sample(texts, 2):
        assert native.encode(text, False, MATCH) == reference.encode(text, False, MATCH)


def threads(seed):
    """One new tokenizer, eight threads, a limit for each call, and batches on three threads."""
    rng = Random(seed)
    load = partial(Tokenizer.from_pretrained, FIXTURES / NAMES[seed % len(NAMES)], pad_token="a")
    texts = [" ".join(_texts(rng, 50)) for _ in range(8)]

    def calls(tok, limit):
        text = texts[limit % 8]
        yield tok(text, text, truncation=True, max_length=limit, return_offsets_mapping=True)
        yield tok(texts, truncation=True, max_length=limit, padding=True, literal=limit % 2 == 0)
        yield tok.decode(tok.encode(text) * 20)
        yield tok.count(texts, limit=limit)
        yield [array.tobytes() for array in tok.encode_flat([texts * 6, [text * 80]][limit % 2])]

    limits, shared, alone = rng.sample(range(8, 300), 8), load(threads=3), load(threads=1)
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda limit: list(calls(shared, limit)), limits))
    assert found == [list(calls(alone, limit)) for limit in limits]
    trained = [train(texts * 8, 300, threads=count).get_vocab() for count in (3, 1)]
    assert trained[0] == trained[1]
    _share_a_small_cache(NAMES[seed % len(NAMES)], rng)


def _share_a_small_cache(name, rng):
    """It is full again and again."""
    spec = spec_of(json.loads((FIXTURES / name / "tokenizer.json").read_bytes()))
    texts = [" ".join(rng.randbytes(rng.randrange(12)).hex() for _ in range(99)) for _ in range(90)]
    requests = [Request(), Request(columns=["offset_mapping"])] * 2
    shared, alone = native_engine(spec, 3, cache_bytes=0), native_engine(spec)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(partial(encode_batch, shared, texts, None), requests))
    assert found == [encode_batch(alone, texts, None, request) for request in requests[:2]] * 2


# Each with its share of the time.
TARGETS = {
    "loader": (loader, 3),
    "patterns": (patterns, 3),
    "precompiled": (precompiled, 2),
    "dlib": (dlib_file, 1),
    "tables": (tables, 7),
    "file": (table_file, 1),
    "decoder": (decoder, 2),
    "engines": (engines, 4),
    "failure": (failed_batch, 1),
    "threads": (threads, 1),
}


def _texts(rng, count=3):
    return ["".join(rng.choice(rng.choice(FRAGMENTS)) for _ in range(20)) for _ in range(count)]


def _real_pattern(rng):
    return rng.choice(random_stages.REGEXES)


@cache
def _other_files():
    return [
        ("a.tiktoken", other_formats.ranks()),
        ("tekken.json", other_formats.tekken()),
        ("rwkv_vocab.txt", other_formats.rwkv()),
        *(("tokenizer.model", other_formats.trained(kind)) for kind in ("bpe", "unigram")),
    ]


@cache
def _table_file():
    document = json.loads((FIXTURES / "chat-bpe" / "tokenizer.json").read_bytes())
    return pack(compile_base(spec_of(document))[0]), compile_layer(spec_of(document))


def _calls(case):
    texts, pairs, request = random_call(case)
    long = " ".join(case.texts) * 4
    yield lambda machine: machine.count(case.texts, False, True, MATCH, None)
    yield lambda machine: Encoder(machine, EVERYTHING).batch(case.texts[:4], None)
    yield lambda machine: Encoder(machine, request).batch(texts, pairs)
    yield lambda machine: machine.encode(long, False, LITERAL)
    yield lambda machine: machine.count([long], False, True, MATCH, 3)
    ids = case.rng.choices(range(400), k=80)
    yield lambda machine: machine.decode(ids, case.rng.randrange(16))
    yield lambda machine: list(map(DecodeStream(machine, 3, ids[:5], ["a b"]).step, ids))
    yield lambda machine: [machine.token_bytes(0), machine.join(case.texts), machine.token_id("a")]
    yield lambda machine: [machine.has_ambiguous_tokens(), machine.vocab()]


def _finishing(rng):
    return Finishing(
        prompt_bounds=rng.choice([(), (), (1, 2)]),
        groups_ids=rng.random() < 0.2,
        blank_id=rng.choice([None, 0]),
        text_fixes=tuple(rng.sample(["word_ends", "timestamps"], rng.choice([0, 0, 0, 1]))),
    )


def _check_step(step, texts):
    model = unigram(dict.fromkeys("".join(texts), -1.0))
    _check_files({"tokenizer.json": encoded({"model": model, **step})}, texts)


def _check_files(files, texts):
    with TemporaryDirectory() as folder:
        paths = [other_formats.written(Path(folder), *file) for file in files.items()]
        load = Tokenizer.from_file if len(paths) == 1 else Tokenizer.from_pretrained
        load = partial(load, paths[0] if len(paths) == 1 else folder)
        try:
            native = load()
        except SpecError as refusal:
            str(refusal).encode()  # it can be printed
            return
        python = load(engine="python")
    for text in texts:
        _assert_same(native, python, text, return_offsets_mapping=True)
        _assert_same(native.encode, python.encode, text)
    _assert_same(native.decode, python.decode, list(range(min(len(native), 300))))


def _assert_same(ours, reference, *arguments, **options):
    found, expected = (_result(call, *arguments, **options) for call in (ours, reference))
    assert found == expected, (arguments, found, expected)


def _result(call, *arguments, **options):
    try:
        return call(*arguments, **options)
    except ValueError:
        return "refused"
