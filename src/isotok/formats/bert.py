"""BERT's vocab.txt: one WordPiece token on each line, and an id is a line's number from 0."""

import re
from dataclasses import replace

from isotok import limits
from isotok.formats.file import File, Opened
from isotok.spec import Spec, decoders, normalizers, pre_tokenizers, processors
from isotok.spec.added_tokens import AddedToken
from isotok.spec.models import WordPiece
from isotok.unicode import charset_named

_FORMAT = "BERT vocab.txt"
_ROLES = {f"{role}_token": f"[{role.upper()}]" for role in ("pad", "unk", "cls", "sep", "mask")}
_CASED_WORD = re.compile("[A-Z][a-z]*")


def read(file: File) -> Opened:
    """Unless the config says otherwise, text is lower-cased if no word has a capital."""
    model = read_model(file)
    vocab, config = model.vocab, file.config
    for token in ("[UNK]", "[CLS]", "[SEP]"):
        if token not in vocab:
            raise replace(file, format=_FORMAT).error(
                f"none of its {len(vocab):,} lines is {token}"
            )
    normalizer = normalizers.BertNormalizer(
        clean_text=True,
        handle_chinese_chars=bool(config.get("tokenize_chinese_chars", True)),
        lowercase=bool(config.get("do_lower_case", not any(map(_CASED_WORD.fullmatch, vocab)))),
        strip_accents=config.get("strip_accents"),
    )
    spec = Spec(
        model,
        tuple(AddedToken(vocab[t], t, special=True) for t in _ROLES.values() if t in vocab),
        normalizer,
        pre_tokenizers.BertPreTokenizer(),
        processors.BertProcessing(("[CLS]", vocab["[CLS]"]), ("[SEP]", vocab["[SEP]"])),
        decoders.WordPiece("##", cleanup=True),
    )
    names = ["input_ids", "token_type_ids", "attention_mask"]
    return Opened(spec, {**_ROLES, "model_input_names": names})


def read_model(file: File) -> WordPiece:
    """As `tokenizers` reads it: a blank line uses up an id, and a repeated token has its last."""
    file = replace(file, format=_FORMAT)
    if not re.match(rb"<[^!?\s]*>\r?\n(?!\s*<head)", file.data):  # <s> is a token, not a page
        file = file.read_as(_FORMAT)
    blanks = "".join(
        chr(c) for bounds in charset_named("whitespace").ranges() for c in range(*bounds)
    )
    vocab = {}
    for token_id, line in enumerate(file.lines()):
        if len(line) > limits.TOKEN_CHARACTERS or "\0" in line:
            raise file.misread(token_id + 1, line, "one token")
        vocab[line.rstrip(blanks)] = token_id
    return WordPiece(vocab, "[UNK]", "##", 100)
