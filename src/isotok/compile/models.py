"""The tables of the models that look pieces up: WordPiece, WordLevel and Unigram."""

import numpy as np

from isotok.compile.tables import NO_ID, Table, u32
from isotok.compile.vocabulary import Vocabulary
from isotok.spec.models import UNK_PENALTY, Unigram, WordLevel, WordPiece
from isotok.spec.sentencepiece import Unigram32


def wordpiece(model: WordPiece, vocabulary: Vocabulary) -> Table:
    ids = vocabulary.visible_ids
    rests = vocabulary.strings.after(model.continuing_subword_prefix.encode())
    return {
        "kind": "wordpiece",
        **unk_fields(model.unk_token, vocabulary),
        "first": vocabulary.strings.trie(ids),
        "later": rests.trie(ids[rests.sizes[ids] > 0]),
        "most_characters": min(model.max_input_chars_per_word, 2**32 - 1),
    }


def wordlevel(model: WordLevel, vocabulary: Vocabulary) -> Table:
    lexicon = vocabulary.strings.lexicon(vocabulary.visible_ids)
    return {"kind": "wordlevel", **unk_fields(model.unk_token, vocabulary), "lexicon": lexicon}


def unigram(model: Unigram, vocabulary: Vocabulary) -> Table:
    ids = vocabulary.visible_ids
    if isinstance(model, Unigram32):
        ids = ids[~np.isin(ids, list(model.reserved))]
    unknown = min(model.scores, default=0.0) - UNK_PENALTY
    return {
        "kind": "unigram",
        "unk": NO_ID if model.unk_id is None else model.unk_id,
        "no_unk": "the text needs an unk token, but the model has no unk_id",
        "scores": np.array([*model.scores, unknown], np.float64),
        "has_float_sums": isinstance(model, Unigram32),
        "pieces": vocabulary.strings.trie(ids),
        "bytes": u32(fallback_ids(model.byte_fallback, vocabulary)),
    }


def unk_fields(token: str | None, vocabulary: Vocabulary) -> Table:
    """The id, and the error for when it is needed if the vocabulary lacks it."""
    if token is None or token in vocabulary.visible:
        return {"unk": NO_ID if token is None else vocabulary.visible[token], "no_unk": ""}
    error = f"the text needs the unk token {token!r}, which is not in the vocabulary"
    return {"unk": NO_ID, "no_unk": error}


def fallback_ids(enabled: bool, vocabulary: Vocabulary) -> list[int]:
    vocab = vocabulary.visible if enabled else {}
    return [vocab.get(f"<0x{byte:02X}>", NO_ID) for byte in range(256)]
