"""Build either engine from a Spec or a document, and ask `tokenizers` what it should give."""

import json
from importlib.util import find_spec
from unittest.mock import patch

from isotok import limits
from isotok.reference import ReferenceEngine
from isotok.request import MATCH
from isotok.spec.finishing import NOTHING
from isotok.spec.read import read_tokenizer

ENGINES = ["python", "native"] if find_spec("isotok._kernel") else ["python"]

# Each column, and the attribute of `tokenizers.Encoding` that holds it.
COLUMNS = {
    "input_ids": "ids",
    "token_type_ids": "type_ids",
    "attention_mask": "attention_mask",
    "special_tokens_mask": "special_tokens_mask",
    "offset_mapping": "offsets",
    "word_ids": "word_ids",
    "sequence_ids": "sequence_ids",
    "tokens": "tokens",
}


def build_engine(spec, engine):
    return ReferenceEngine(spec) if engine == "python" else native_engine(spec)


def native_engine(spec, threads=1, finishing=NOTHING, **options):
    """With no Source and no cache. Raises `LeftToPython` if the kernel cannot take the Spec."""
    from isotok._kernel import Base, Tables
    from isotok.compile import compile_base, compile_layer, has_native_decoder
    from isotok.native import NativeEngine

    def literal_base():
        return Base(Tables.of(compile_base(spec, literal=True)[0]))

    layer = compile_layer(spec, finishing)
    machine = machine_of(compile_base(spec)[0], layer, literal_base, threads, **options)
    decoder = None if has_native_decoder(spec) else ReferenceEngine(spec, finishing)
    return NativeEngine(machine, None, "", decoder)


def machine_of(base, layer, literal_base=None, threads=1, **options):
    from isotok._kernel import Base, Machine, Tables

    return Machine(Base(Tables.of(base)), Tables.of(layer), literal_base, threads, **options)


def encode_batch(engine, texts, pairs, request, trusted=None):
    return engine.encoder(request).batch(texts, pairs, trusted)


def spec_of(document):
    with patch.object(limits, "GROWTH", 2**64):  # a rare random pipeline is past the real limit
        return read_tokenizer(json.dumps(document).encode(), "tokenizer.json").spec


def expected_batch(reference, texts, pairs, request):
    """What `encode_batch` should return, as lists, from a `tokenizers.Tokenizer`."""
    _configure(reference, request)
    pairs = pairs or [None] * len(texts)
    inputs = [a if b is None else (a, b) for a, b in zip(texts, pairs, strict=True)]
    encodings = reference.encode_batch(inputs, request.split_into_words, request.add_special_tokens)
    rows = [
        (index, row)
        for index, first in enumerate(encodings)
        for row in [first, *(first.overflowing if request.overflow else [])]
    ]
    return {name: [getattr(row, COLUMNS[name]) for _, row in rows] for name in request.columns} | {
        "samples": [index for index, _ in rows],
        "truncated": [index for index, first in enumerate(encodings) if first.overflowing],
    }


def _configure(reference, request):
    reference.encode_special_tokens = request.specials != MATCH
    reference.no_truncation()
    reference.no_padding()
    if request.max_length is not None:
        side = "left" if request.truncate_left else "right"
        reference.enable_truncation(
            request.max_length, stride=request.stride, strategy=request.strategy, direction=side
        )
    if request.pad:
        reference.enable_padding(
            direction="left" if request.pad_left else "right",
            pad_id=request.pad_id,
            pad_token=request.pad_token,
            length=request.pad_length,
            pad_to_multiple_of=request.pad_multiple,
        )
