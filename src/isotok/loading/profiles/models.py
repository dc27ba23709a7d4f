"""A class keeps only the vocabulary and merges of the file's model, and sets the rest itself."""

from typing import Any

from isotok.errors import SpecError
from isotok.loading.options import Options
from isotok.source import files
from isotok.spec import Spec
from isotok.spec.models import BPE, Merges, Unigram, WordPiece


def bpe(file: Spec, options: Options, **fields: Any) -> BPE:
    stored = file.model
    if not isinstance(stored, BPE):
        return BPE(stored.vocab, Merges([], []), **fields)
    model = BPE(stored.vocab, stored.merges, **fields)
    if not stored.continuing_subword_prefix:
        vars(model)["merge_ids"] = stored.merge_ids  # a cached property, and slow to work out
        return model
    try:
        _ = model.merge_ids
    except KeyError:
        problem = "this tokenizer class drops the prefix, and the merges make no sense without it"
        raise mismatch(options, "/model/continuing_subword_prefix", problem) from None
    return model


def word_piece(file: Spec, options: Options) -> WordPiece:
    return WordPiece(file.model.vocab, options.token("unk_token"), "##", 100)


def unigram(file: Spec, options: Options, unk_id: int) -> Unigram:
    """Scores pass through Python here, which rounds their digits otherwise than `tokenizers`."""
    stored = stored_unigram(file, options)
    if unk_id >= len(stored.pieces):
        problem = f"this tokenizer class takes {unk_id} as the id of unk, and there is no such id"
        raise mismatch(options, "/model/vocab", problem)
    scores = list(map(float, stored.literals)) if stored.literals else stored.scores
    model = Unigram(stored.pieces, scores, unk_id, literals=stored.literals)
    vars(model)["vocab"] = stored.vocab
    return model


def stored_unigram(file: Spec, options: Options) -> Unigram:
    if not isinstance(file.model, Unigram):
        problem = f"found {type(file.model).__name__}, but this tokenizer class needs Unigram"
        raise mismatch(options, "/model", problem)
    return file.model


def unscored_unk_id(file: Spec, options: Options, start: int = 0) -> int | None:
    """The first entry from `start` on that is the unk token with a score of zero."""
    model, unk = stored_unigram(file, options), options.token("unk_token")
    entries = enumerate(zip(model.pieces, model.scores, strict=True))
    return next((i for i, entry in entries if i >= start and entry == (unk, 0.0)), None)


def mismatch(options: Options, pointer: str, problem: str) -> SpecError:
    remedy = "pass as_written=True to run the file's own pipeline"
    return SpecError(options.configs.source.path(files.TOKENIZER), pointer, f"{problem}; {remedy}")
