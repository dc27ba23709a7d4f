"""The compiler: from a Spec to the flat tables that the kernel runs.

src/kernel/api/machine.hpp says what belongs to the base, and what to the layer.
"""

import numpy as np

from isotok import added
from isotok.compile import bpe, models
from isotok.compile.charmap import CharMap, kinds_table
from isotok.compile.cuts import cuts_table
from isotok.compile.decoding import decoder, finishing_table
from isotok.compile.layouts import layouts
from isotok.compile.lowering import Lowering
from isotok.compile.steps import SpellBytes, Step
from isotok.compile.tables import LeftToPython, Table, u32
from isotok.compile.vocabulary import Vocabulary
from isotok.spec import Spec
from isotok.spec.finishing import NOTHING, Finishing
from isotok.spec.models import BPE, Unigram, WordLevel, WordPiece
from isotok.unicode import blanks

__all__ = ["LeftToPython", "compile_base", "compile_layer", "compile_words", "has_native_decoder"]

_MOST_STEPS = 200


def compile_base(spec: Spec, literal: bool = False) -> tuple[Table, list[str]]:
    """The tables, and the stages that are left to Python.

    Raises `LeftToPython` if that is all of them. With `literal`, the model gives no special id.
    """
    vocabulary, lowering = Vocabulary(spec, literal), Lowering()
    normalizer, pre_tokenizer = _steps(spec, lowering)
    merging, given, built_on = None, vocabulary.visible_ids, u32([])
    match model := spec.model:
        case BPE():
            of_bytes = pre_tokenizer[-1:] == [SpellBytes()] and bpe.reads_bytes(model, vocabulary)
            pre_tokenizer = pre_tokenizer[:-1] if of_bytes else pre_tokenizer
            merging = bpe.Bpe(model, vocabulary, of_bytes)
            model_table = merging.table()
            built_on = model_table["merges"]["ids"][1:]
            given = np.append(merging.listed_ids(), built_on)
        case WordPiece():
            model_table = models.wordpiece(model, vocabulary)
        case WordLevel():
            model_table = models.wordlevel(model, vocabulary)
        case Unigram():
            model_table = models.unigram(model, vocabulary)

    tables = {
        **_stages(normalizer, pre_tokenizer, merging),
        "model": model_table,
        "entries": vocabulary.table(given, built_on),
        "blanks": CharMap.of_set(blanks()).table(np.uint8),
    }
    try:
        tables["decoder"] = decoder(spec.decoder)
    except LeftToPython as reason:
        lowering.python_stages.append(f"the decoder: {reason}")
    return tables, lowering.python_stages


def has_native_decoder(spec: Spec) -> bool:
    try:
        return bool(decoder(spec.decoder))
    except LeftToPython:
        return False


def compile_layer(spec: Spec, finishing: Finishing = NOTHING) -> Table:
    """Raises `LeftToPython` if the kernel cannot fill the template."""
    return {
        "added": _added(spec),
        "layouts": layouts(spec.post_processor),
        "finishing": finishing_table(finishing),
    }


def compile_words(spec: Spec) -> tuple[Table, bool]:
    """The stages that cut text into words, for training, and whether those are in byte symbols."""
    normalizer, pre_tokenizer = _steps(spec, Lowering())
    pre_tokenizer = pre_tokenizer[:-1] if pre_tokenizer[-1:] == [SpellBytes()] else pre_tokenizer
    tables = {**_stages(normalizer, pre_tokenizer, None), "added": _added(spec)}
    return tables, SpellBytes() in (*normalizer, *pre_tokenizer)


def _steps(spec: Spec, lowering: Lowering) -> tuple[list[Step], list[Step]]:
    normalizer = list(lowering.normalizer(spec.normalizer))
    pre_tokenizer = list(lowering.pre_tokenizer(spec.pre_tokenizer))
    if len(normalizer) + len(pre_tokenizer) > _MOST_STEPS:
        raise LeftToPython(f"the pipeline has more than {_MOST_STEPS} steps")
    return normalizer, pre_tokenizer


def _stages(normalizer: list[Step], pre_tokenizer: list[Step], model: bpe.Bpe | None) -> Table:
    return {
        "cuts": cuts_table(normalizer, pre_tokenizer, model),
        "kinds": kinds_table(),
        "normalizer": [step.table() for step in normalizer],
        "pre_tokenizer": [step.table() for step in pre_tokenizer],
    }


def _added(spec: Spec) -> Table:
    return added.table([{"id": token.id, **token.stated()} for token in spec.added_tokens])
