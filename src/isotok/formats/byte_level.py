"""What the formats whose tokens are byte strings have in common."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from isotok import limits
from isotok.formats.file import File
from isotok.formats.ranks import merges_of
from isotok.spec import Spec, decoders
from isotok.spec import pre_tokenizers as pre
from isotok.spec.added_tokens import AddedToken
from isotok.spec.byte_pairs import passes_for_bytes
from isotok.spec.models import BPE, WordPiece
from isotok.spec.patterns import Pattern
from isotok.spec.problems import past_limit, shown
from isotok.unicode.byte_symbols import SYMBOLS, to_symbols


class Entries:
    """A vocabulary being read. Each entry comes with its place: a line number or a JSON pointer."""

    def __init__(self, file: File) -> None:
        self.file = file
        self.vocab: dict[str, int] = {}
        self._ids: set[int] = set()

    def add(self, token: bytes, token_id: int, place: int | str) -> None:
        spelled = to_symbols(token)
        if token_id in self._ids:
            problem = f"the id {token_id} is given twice; is the file cut off?"
        elif spelled in self.vocab:
            problem = f"the token {shown(repr(token))} already has the id {self.vocab[spelled]}"
        elif token_id > limits.LARGEST_ID:
            problem = f"found the id {token_id}; the largest is {limits.LARGEST_ID:,}"
        elif len(token) > limits.TOKEN_CHARACTERS:
            problem = past_limit(len(token), "bytes in a token", limits.TOKEN_CHARACTERS)
        else:
            self.vocab[spelled] = token_id
            self._ids.add(token_id)
            return
        raise self.file.error_at(place, problem)

    def complete(self) -> dict[str, int]:
        for byte, symbol in enumerate(SYMBOLS):
            if symbol not in self.vocab:
                problem = f"no token is the single byte 0x{byte:02X}; is the file cut off?"
                raise self.file.error(problem)
        return self.vocab


def ranked_bpe(vocab: Mapping[str, int]) -> BPE:
    """As in tiktoken: an id is a rank, and a piece that is a token is not taken apart."""
    return BPE(vocab, merges_of(sorted(vocab, key=vocab.__getitem__), vocab), ignore_merges=True)


def matches_of(pattern: Pattern) -> pre.Split:
    """Text that the pattern passes over is dropped, as `findall` drops it."""
    return pre.Split(pattern, "Removed", invert=True)


def byte_level_spec(model: BPE | WordPiece, split: pre.Split | None) -> Spec:
    spell = pre.ByteLevel(add_prefix_space=False, use_regex=False)
    steps = pre.Sequence((split, spell)) if split else spell
    return Spec(model, pre_tokenizer=steps, decoder=decoders.ByteLevel())


def with_specials(spec: Spec, specials: Iterable[tuple[str, int]], file: File) -> Spec:
    """They go in the model's vocabulary too: only there can a tokenizer.json fix their ids."""
    assert isinstance(spec.model, BPE)
    vocab, taken = dict(spec.model.vocab), set(spec.model.vocab.values())
    added = []
    for content, token_id in specials:
        token = f"the special token {shown(content)}"
        if not content or content in vocab:
            raise file.error(f"{token} is empty, or is a token already")
        if passes_for_bytes(content):
            raise file.error(f"{token} would be decoded as other text in a byte-level vocabulary")
        if type(token_id) is not int or not 0 <= token_id <= limits.LARGEST_ID or token_id in taken:
            expected = f"an unused id from 0 to {limits.LARGEST_ID:,}"
            raise file.error(f"{token} has the id {shown(token_id)}; expected {expected}")
        vocab[content] = token_id
        taken.add(token_id)
        added.append(AddedToken(token_id, content, special=True))
    return replace(spec, model=replace(spec.model, vocab=vocab), added_tokens=tuple(added))
