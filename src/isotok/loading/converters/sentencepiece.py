"""What `transformers` makes of a SentencePiece model, which is not what `sentencepiece` does."""

from dataclasses import replace
from typing import Any

from isotok.added import flags_of
from isotok.errors import SpecError
from isotok.formats.file import File, Opened
from isotok.formats.ranks import merges_of
from isotok.formats.sentencepiece.cuts import user_defined_split
from isotok.formats.sentencepiece.proto import (
    CONTROL,
    NORMAL,
    UNIGRAM,
    USER_DEFINED,
    Proto,
    read_proto,
)
from isotok.loading.classes import GENERIC
from isotok.loading.converters.renumbering import RENUMBERINGS
from isotok.loading.options import OLD_EXTRAS, Options
from isotok.loading.profiles.parts import SPACE, in_turn, regex, squeeze_spaces, text
from isotok.loading.registry import registry
from isotok.loading.stored import Stored
from isotok.loading.tokens import content
from isotok.spec import Spec, decoders, normalizers
from isotok.spec import pre_tokenizers as pre
from isotok.spec.models import BPE, Unigram
from isotok.spec.scores import read_scores

# These mix their own pipeline with the generic one, or have a converter of their own.
_NOT_REPRODUCED = ("ErgoTokenizer", "FNetTokenizer")


def convert(file: File, class_name: str, stated: Options) -> Stored:
    proto = read_proto(file)
    kind = registry()["vocabularies"].get(class_name, {}).get("model")
    if class_name in _NOT_REPRODUCED or kind == "WordPiece":
        raise unconverted(file, class_name)
    is_bpe = kind == "BPE" if kind else proto.options["model_type"] != UNIGRAM
    if class_name in (GENERIC, "ParakeetTokenizer"):
        return _generic(proto, is_bpe, stated)
    return _for_class(proto, is_bpe, class_name, stated)


def unconverted(file: File, class_name: str) -> SpecError:
    problem = f"isotok cannot reproduce what {class_name} makes of this file"
    return SpecError(file.path, "", f"{problem}; pass as_written=True to run the file itself")


def _for_class(proto: Proto, is_bpe: bool, class_name: str, stated: Options) -> Stored:
    """The class builds its own pipeline around the vocabulary and the character map."""
    entries = [(piece.text, piece.score) for piece in proto.pieces]
    if renumber := RENUMBERINGS.get(class_name):
        entries = renumber(entries, stated)
    texts, scores = [piece for piece, _ in entries], [score for _, score in entries]
    model: BPE | Unigram = Unigram(texts, scores)
    arguments = {OLD_EXTRAS: _added(proto, CONTROL, *[USER_DEFINED] * is_bpe)}
    if is_bpe:  # ranked by id, not by score
        original = dict.fromkeys(piece.text for piece in proto.pieces)
        model = BPE(model.vocab, merges_of(original, original))
    else:
        arguments["unk_id"] = proto.options["unk_id"]
    stored = Stored.of(Opened(Spec(model, normalizer=_character_map(proto))))
    return replace(stored, amend=lambda old: replace(old, values=old.values | arguments))


def _added(proto: Proto, *kinds: int) -> Any:
    return [
        {"content": piece.text, "normalized": False, "special": piece.kind == CONTROL}
        for piece in proto.pieces
        if piece.kind in kinds
    ]


def _character_map(proto: Proto) -> normalizers.Normalizer | None:
    charsmap = proto.options["precompiled_charsmap"]
    return normalizers.Precompiled(charsmap) if charsmap else None


def _generic(proto: Proto, is_bpe: bool, stated: Options) -> Stored:
    options, controls = proto.options, _added(proto, CONTROL)
    proto = _renamed(proto, stated) if is_bpe else proto
    legacy = bool(stated.values.get("legacy", True))
    steps: list[pre.PreTokenizer] = []
    if options["add_dummy_prefix"]:
        steps.append(pre.Metaspace(SPACE, "always" if legacy else "first", split=False))
    steps += user_defined_split(proto)
    spec = Spec(
        _bpe(proto) if is_bpe else _unigram(proto),
        normalizer=_normalizer(proto, legacy),
        pre_tokenizer=pre.Sequence(tuple(steps)) if steps else None,
        decoder=_decoder(proto),
    )

    def amend(old: Options) -> Options:
        listed = old.listed
        if options["add_dummy_prefix"]:
            listed = [flags_of(t, False) | {"normalized": False} for t in listed]
        return replace(old, values=old.values | {OLD_EXTRAS: controls}, listed=listed)

    roles = [role for role in ("bos", "eos", "unk") if options[f"{role}_id"] >= 0]
    defaults = {f"{role}_token": options[f"{role}_piece"] for role in roles}
    return replace(Stored.of(Opened(spec, defaults)), amend=amend)


def _renamed(proto: Proto, stated: Options) -> Proto:
    """A listed token gives its name to the piece of its id, unless another piece keeps it."""
    names = dict(zip(stated.stated_ids, map(content, stated.listed), strict=True))
    kept = {piece.text for id, piece in enumerate(proto.pieces) if id not in names}
    pieces = [
        piece._replace(text=names[id]) if id in names and names[id] not in kept else piece
        for id, piece in enumerate(proto.pieces)
    ]
    return replace(proto, pieces=pieces)


def _bpe(proto: Proto) -> BPE:
    normal = [piece for piece in proto.pieces if piece.kind == NORMAL]
    ranked = dict.fromkeys(piece.text for piece in sorted(normal, key=lambda piece: -piece.score))
    return BPE(
        {piece.text: id for id, piece in enumerate(proto.pieces)},
        merges_of(ranked, ranked),
        unk_token=proto.options["unk_piece"],
        fuse_unk=True,
        byte_fallback=bool(proto.options["byte_fallback"]),
        ignore_merges=bool(proto.texts(USER_DEFINED)),
    )


def _unigram(proto: Proto) -> Unigram:
    texts, scores, _ = zip(*proto.pieces, strict=True)
    if not 0 <= (unk_id := proto.options["unk_id"]) < len(texts):
        raise proto.file.error(f"found the unk_id {unk_id}, which no piece has")
    reread = read_scores(list(map(repr, scores)))  # `transformers` copies this model through JSON
    return Unigram(list(texts), reread, unk_id, bool(proto.options["byte_fallback"]))


def _normalizer(proto: Proto, legacy: bool) -> normalizers.Normalizer | None:
    options, steps = proto.options, [_character_map(proto)]
    if options["remove_extra_whitespaces"]:
        steps += [normalizers.Replace(regex(r"\A +| +\z"), ""), squeeze_spaces()]
    if options["escape_whitespaces"]:
        steps.append(normalizers.Replace(text(" "), SPACE))
    if options["add_dummy_prefix"] and legacy:
        steps.append(normalizers.Replace(regex(rf"\A{SPACE}"), 2 * SPACE))
    return in_turn(*steps)


def _decoder(proto: Proto) -> decoders.Decoder:
    has_bytes, has_prefix = proto.options["byte_fallback"], proto.options["add_dummy_prefix"]
    steps: list[decoders.Decoder] = [decoders.Replace(text(SPACE), " ")]
    steps += [decoders.ByteFallback()] * bool(has_bytes)
    steps += [decoders.Fuse()] * bool(has_bytes or has_prefix)
    steps += [decoders.Strip(" ", start=1, stop=0)] * bool(has_prefix)
    return decoders.Sequence(tuple(steps))
