"""What each normalizer does to one stretch of text."""

from typing import assert_never

from isotok.reference.normal_forms import compose, decompose
from isotok.reference.pieces import Piece, run_length
from isotok.reference.precompiled import apply_charsmap, apply_longest_rules
from isotok.spec import normalizers as spec
from isotok.spec.sentencepiece import LongestRule
from isotok.unicode import charset_named, lowercase
from isotok.unicode.byte_symbols import to_symbols


def normalize(step: spec.Normalizer | None, piece: Piece) -> Piece:
    match step:
        case None:
            return piece
        case spec.NFD() | spec.NFKD():
            return piece.rewritten(decompose(piece.text, isinstance(step, spec.NFKD)))
        case spec.NFC() | spec.NFKC():
            return piece.rewritten(compose(decompose(piece.text, isinstance(step, spec.NFKC))))
        case spec.Lowercase():
            return _lowercased(piece)
        case spec.Strip(left, right):
            return _stripped(piece, left, right)
        case spec.StripAccents():
            return piece.without(charset_named("marks"))
        case spec.Prepend(prefix):
            return piece.prepended(prefix)
        case spec.Replace(pattern, content):
            return piece.replaced(pattern, content)
        case spec.BertNormalizer():
            return _bert(step, piece)
        case spec.Nmt():
            return _spaced(piece.without(charset_named("nmt_deleted")), "nmt_spaces")
        case spec.ByteLevel():
            return in_byte_symbols(piece)
        case LongestRule():
            return apply_longest_rules(step, piece)
        case spec.Precompiled(charsmap):
            return apply_charsmap(charsmap, piece)
        case spec.Sequence(steps):
            for inner in steps:
                piece = normalize(inner, piece)
            return piece
        case _:
            assert_never(step)


def in_byte_symbols(piece: Piece) -> Piece:
    return piece.mapped(lambda char: to_symbols(char.encode()))


def _lowercased(piece: Piece) -> Piece:
    table = lowercase()
    return piece.mapped(lambda char: table.get(ord(char), char))


def _spaced(piece: Piece, charset: str) -> Piece:
    members = charset_named(charset)
    return piece.mapped(lambda char: " " if ord(char) in members else char)


def _stripped(piece: Piece, left: bool, right: bool) -> Piece:
    whitespace = charset_named("whitespace")
    start = run_length(piece.text, whitespace) if left else 0
    stop = len(piece.text) - (run_length(reversed(piece.text), whitespace) if right else 0)
    if (start, stop) == (0, len(piece.text)):
        return piece
    return piece.rewritten(((char, 1) for char in piece.text[start:stop]), skip=start)


def _bert(step: spec.BertNormalizer, piece: Piece) -> Piece:
    if step.clean_text:
        piece = _spaced(piece.without(charset_named("bert_deleted")), "whitespace")
    if step.handle_chinese_chars:
        ideographs = charset_named("bert_chinese")
        piece = piece.mapped(lambda char: f" {char} " if ord(char) in ideographs else char)
    if step.lowercase if step.strip_accents is None else step.strip_accents:
        piece = normalize(spec.NFD(), piece).without(charset_named("bert_marks"))
    return _lowercased(piece) if step.lowercase else piece
