"""SentencePiece's tokenizer.model, with the ids of the `sentencepiece` library.

What the format of tokenizer.json cannot express is refused, or named in a caveat.
"""

from dataclasses import replace

from isotok.formats.file import File, Opened
from isotok.formats.sentencepiece.bpe import open_bpe
from isotok.formats.sentencepiece.cuts import Cuts
from isotok.formats.sentencepiece.proto import (
    BPE,
    BYTE,
    CONTROL,
    UNIGRAM,
    UNKNOWN,
    USER_DEFINED,
    Proto,
    read_proto,
)
from isotok.formats.sentencepiece.unigram import open_unigram
from isotok.reference.normalizers import normalize
from isotok.reference.pieces import Piece
from isotok.spec import decoders, normalizers
from isotok.spec.added_tokens import AddedToken
from isotok.spec.patterns import Pattern
from isotok.spec.problems import shown

_CLUSTERS = (
    "where a character is followed by combining marks or jamo, sentencepiece can normalize them "
    "in another way"
)


def read(file: File) -> Opened:
    proto = read_proto(file)
    _refuse_unsupported(proto)
    options = proto.options
    space = "▁" if options["escape_whitespaces"] else " "
    open_model = open_bpe if options["model_type"] == BPE else open_unigram
    cuts = Cuts(proto, space)
    opened = open_model(proto, cuts)
    specials = {text: opened.spec.model.vocab[text] for text in proto.texts(UNKNOWN, CONTROL)}
    spec = replace(
        opened.spec,
        added_tokens=tuple(AddedToken(id, text, special=True) for text, id in specials.items()),
        normalizer=normalizers.Sequence((*_normalizers(proto, space), *cuts.swaps())),
        decoder=_decoder(proto),
    )
    named = {f"{role}_token": options[f"{role}_piece"] for role in ("bos", "eos", "unk", "pad")}
    roles = {role: text for role, text in named.items() if text in specials}
    caveats = opened.caveats + (_CLUSTERS,) * bool(options["precompiled_charsmap"])
    warnings = (f"ids can differ from sentencepiece's: {'; '.join(caveats)}",) if caveats else ()
    return Opened(spec, roles | {"split_special_tokens": True}, warnings)


def _refuse_unsupported(proto: Proto) -> None:
    options, error = proto.options, proto.file.error
    if options["model_type"] not in (UNIGRAM, BPE):
        raise error(f"found model_type {options['model_type']}; expected 1 (Unigram) or 2 (BPE)")
    if options["treat_whitespace_as_suffix"]:
        raise error("treat_whitespace_as_suffix is not supported")
    expected = {f"<0x{byte:02X}>" for byte in range(256 if options["byte_fallback"] else 0)}
    if set(proto.texts(BYTE)) != expected:
        raise error("byte_fallback needs all 256 byte pieces, and there are none without it")
    charsmap = options["precompiled_charsmap"]
    mapping = normalizers.Precompiled(charsmap) if charsmap else None
    for text in proto.texts(USER_DEFINED):
        if "  " in text or normalize(mapping, Piece.of(text)).text != text:
            raise error(f"the user-defined piece {shown(text)} would have to escape normalization")


def _normalizers(proto: Proto, space: str) -> list[normalizers.Normalizer]:
    options = proto.options
    tidies = options["remove_extra_whitespaces"]
    steps: list[normalizers.Normalizer] = []
    if charsmap := options["precompiled_charsmap"]:
        steps.append(normalizers.Precompiled(charsmap))
    if tidies:
        steps += [_replacing(r"\A +", ""), _replacing(" {2,}", " ")]
    if options["add_dummy_prefix"]:
        steps.append(normalizers.Prepend(space))
    steps.append(normalizers.Replace(Pattern(" ", is_regex=False), space))
    if tidies:  # only now, since a typed ▁ at the end goes too
        steps.append(_replacing(rf"{space}+\z", ""))
    return steps


def _replacing(pattern: str, content: str) -> normalizers.Replace:
    return normalizers.Replace(Pattern(pattern, is_regex=True), content)


def _decoder(proto: Proto) -> decoders.Decoder:
    options = proto.options
    steps: list[decoders.Decoder] = [decoders.Replace(Pattern("▁", is_regex=False), " ")]
    steps += [decoders.ByteFallback()] * bool(options["byte_fallback"])
    steps.append(decoders.Fuse())
    if options["add_dummy_prefix"] or options["remove_extra_whitespaces"]:
        steps.append(decoders.Strip(" ", start=1, stop=0))
    return decoders.Sequence(tuple(steps))
