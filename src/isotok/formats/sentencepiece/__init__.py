"""SentencePiece's tokenizer.model, with the ids of the `sentencepiece` library.

A saved tokenizer.json comes as near as that format can; the rest is named among the differences.
"""

from dataclasses import replace
from functools import cache, partial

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
    unsavable,
)
from isotok.formats.sentencepiece.unigram import open_unigram
from isotok.reference.normalizers import normalize
from isotok.reference.pieces import Piece
from isotok.spec import Spec, decoders, normalizers
from isotok.spec.added_tokens import AddedToken
from isotok.spec.patterns import Pattern
from isotok.spec.problems import shown
from isotok.spec.sentencepiece import LongestRule

_CLUSTERS = "a character and its combining marks or jamo can be normalized in another way"
_DENORMALIZER = "its denormalizer_spec rewrites decoded text, which isotok does not do"


def read(file: File) -> Opened:
    proto = read_proto(file)
    _refuse_unsupported(proto)
    options = proto.options
    space = "▁" if options["escape_whitespaces"] else " "
    is_bpe = options["model_type"] == BPE
    cuts = cache(partial(Cuts, proto, space))
    opened = open_bpe(proto, cuts()) if is_bpe else open_unigram(proto, cuts)
    specials = {text: opened.spec.model.vocab[text] for text in proto.texts(UNKNOWN, CONTROL)}
    swaps = cuts().swaps() if is_bpe else []
    spec = replace(
        opened.spec,
        added_tokens=tuple(AddedToken(id, text, special=True) for text, id in specials.items()),
        normalizer=normalizers.Sequence((*_normalizers(proto, space, saved=False), *swaps)),
        decoder=_decoder(proto),
    )

    def for_saving(spec: Spec) -> Spec:
        steps = (*_normalizers(proto, space, saved=True), *cuts().swaps())
        return replace(opened.for_saving(spec), normalizer=normalizers.Sequence(steps))

    named = {f"{role}_token": options[f"{role}_piece"] for role in ("bos", "eos", "unk", "pad")}
    roles = {role: text for role, text in named.items() if text in specials}
    return Opened(
        spec,
        roles | {"split_special_tokens": True},
        for_saving=for_saving,
        differences=opened.differences + (_DENORMALIZER,) * bool(options["denormalizer_charsmap"]),
        saved_differences=opened.saved_differences
        + (_CLUSTERS,) * bool(options["precompiled_charsmap"]),
    )


def _refuse_unsupported(proto: Proto) -> None:
    options, error = proto.options, proto.file.error
    if options["model_type"] not in (UNIGRAM, BPE):
        raise error(f"found model_type {options['model_type']}; expected 1 (Unigram) or 2 (BPE)")
    if options["treat_whitespace_as_suffix"]:
        raise error("treat_whitespace_as_suffix is not supported")
    expected = {f"<0x{byte:02X}>" for byte in range(256 if options["byte_fallback"] else 0)}
    if set(proto.texts(BYTE)) != expected:
        raise error("byte_fallback needs all 256 byte pieces, and there are none without it")
    for text in proto.texts(USER_DEFINED):
        if "  " in text and options["remove_extra_whitespaces"]:
            raise error(f"the user-defined piece {shown(text)} would have to escape normalization")


def _saved_map(proto: Proto) -> normalizers.Precompiled:
    mapping = normalizers.Precompiled(proto.options["precompiled_charsmap"])
    for text in proto.texts(USER_DEFINED):
        if normalize(mapping, Piece.of(text)).text != text:
            raise unsavable(proto, f"keep the user-defined piece {shown(text)} from normalization")
    return mapping


def _normalizers(proto: Proto, space: str, saved: bool) -> list[normalizers.Normalizer]:
    options = proto.options
    tidies, charsmap = options["remove_extra_whitespaces"], options["precompiled_charsmap"]
    prefix = space if options["add_dummy_prefix"] else ""
    steps: list[normalizers.Normalizer] = []
    if charsmap and saved:
        steps.append(_saved_map(proto))
    elif charsmap:  # untidied, a text gets its prefix even if the map deletes all of it
        early, prefix = ("", prefix) if tidies else (prefix, "")
        steps.append(LongestRule(charsmap, early, tuple(proto.texts(USER_DEFINED))))
    if tidies:
        steps += [_replacing(r"\A +", ""), _replacing(" {2,}", " ")]
    if prefix:
        steps.append(normalizers.Prepend(prefix))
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
