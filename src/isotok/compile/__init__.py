"""The compiler: from a Spec to the flat tables that the kernel runs."""

import numpy as np

from isotok.compile import bpe, models
from isotok.compile.charmap import CharMap
from isotok.compile.cuts import chunks_table
from isotok.compile.decoding import decoder
from isotok.compile.layouts import layouts
from isotok.compile.lowering import Lowering
from isotok.compile.steps import AddedTokens, SpellBytes, Step
from isotok.compile.tables import LeftToPython, Table
from isotok.compile.vocabulary import Vocabulary
from isotok.reference.rows import blanks
from isotok.spec import Spec
from isotok.spec.models import BPE, Unigram, WordLevel, WordPiece

__all__ = ["LeftToPython", "compile_spec", "compile_words"]

_MOST_STEPS = 200


def compile_spec(spec: Spec, literal: bool = False) -> tuple[Table, list[str]]:
    """The tables, and the stages that are left to Python.

    Raises `LeftToPython` if that is all of them. With `literal`, the model gives no special id.
    """
    vocabulary, lowering = Vocabulary(spec, literal), Lowering()
    steps = _inner_steps(spec, vocabulary, lowering)
    merging = None
    match model := spec.model:
        case BPE():
            of_bytes = steps[-1:] == [SpellBytes()] and bpe.reads_bytes(model, vocabulary)
            steps = steps[:-1] if of_bytes else steps
            merging = bpe.Bpe(model, vocabulary, of_bytes)
            model_table = merging.table()
        case WordPiece():
            model_table = models.wordpiece(model, vocabulary)
        case WordLevel():
            model_table = models.wordlevel(model, vocabulary)
        case Unigram():
            model_table = models.unigram(model, vocabulary)

    tables = {
        "steps": [
            *(step.table() for step in _added_tokens(vocabulary, normalized=False)),
            chunks_table(steps, merging),
            *(step.table() for step in steps),
            model_table,
        ],
        "layouts": layouts(spec.post_processor),
        "spellings": vocabulary.strings.table(),
        "blanks": CharMap.of_set(blanks()).table(np.uint8),
        "vocabulary": vocabulary.table(),
        "model_has_specials": bool(vocabulary.special),
    }
    try:
        tables["decoder"] = decoder(spec.decoder, vocabulary)
    except LeftToPython as reason:
        lowering.python_stages.append(f"the decoder: {reason}")
    return tables, lowering.python_stages


def compile_words(spec: Spec) -> tuple[list[Table], bool]:
    """The steps that cut text into words, for training, and whether those come in byte symbols."""
    vocabulary = Vocabulary(spec, literal=False)
    steps = _inner_steps(spec, vocabulary, Lowering())
    steps = steps[:-1] if steps[-1:] == [SpellBytes()] else steps
    tables = [step.table() for step in (*_added_tokens(vocabulary, normalized=False), *steps)]
    return [*tables, chunks_table(steps, None)], SpellBytes() in steps


def _inner_steps(spec: Spec, vocabulary: Vocabulary, lowering: Lowering) -> list[Step]:
    """Those between the search for raw added tokens and the model."""
    steps = [
        *lowering.normalizer(spec.normalizer),
        *_added_tokens(vocabulary, normalized=True),
        *lowering.pre_tokenizer(spec.pre_tokenizer),
    ]
    if len(steps) > _MOST_STEPS:
        raise LeftToPython(f"the pipeline has more than {_MOST_STEPS} steps")
    return steps


def _added_tokens(vocabulary: Vocabulary, normalized: bool) -> list[Step]:
    tokens = {
        text: token for text, token in vocabulary.added if text and token.normalized == normalized
    }
    return [AddedTokens(tokens)] if tokens else []
