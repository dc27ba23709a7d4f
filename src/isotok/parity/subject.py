"""The tokenizer that a parity tool studies."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias

from isotok.loading.rules import load
from isotok.parity.steps import steps
from isotok.reference import template
from isotok.reference.pipeline import Pipeline
from isotok.request import MATCH, SPLIT
from isotok.source import files
from isotok.spec import Spec, normalizers, pre_tokenizers
from isotok.spec.models import BPE, unk_id
from isotok.spec.patterns import Pattern
from isotok.spec.problems import below
from isotok.tokenizer import Tokenizer, runtime_of
from isotok.unicode.byte_symbols import from_symbols

Part: TypeAlias = Literal["ids", "offsets", "decoded"]

_SPACE = Pattern(" ", is_regex=False)


class Place(NamedTuple):
    file: str
    pointer: str

    def __str__(self) -> str:
        return ": ".join(filter(None, self))


class Subject:
    """`tok` gives the expected ids, fast. `pipeline` gives the same, one stage at a time."""

    def __init__(self, tok: Tokenizer) -> None:
        self.tok, self.source = tok, runtime_of(tok).source
        loaded = load(self.source)
        self.spec, self.settings, self.stored = loaded.spec, loaded.settings, loaded.file
        self.pipeline = Pipeline(self.spec)
        self.specials = SPLIT if self.settings["split_special_tokens"] else MATCH

    def ids(self, text: str) -> list[int] | None:
        """None where the reference raises, as it does when a text needs an unk that is absent."""
        try:
            return self.tok.encode(text)
        except ValueError:
            return None

    def expected(self, text: str, part: Part) -> Any:
        """That part of a right answer, as JSON has it. None where the reference raises."""
        ids = self.ids(text)
        if ids is None or part == "ids":
            return ids
        with suppress(ValueError):
            if part == "decoded":
                return self.tok.decode(ids)
            encoded = self.tok(text, return_offsets_mapping=True, verbose=False)
            return list(map(list, encoded["offset_mapping"]))
        return None

    def ids_by(self, pipeline: Pipeline, text: str) -> list[int] | None:
        """As `ids`, but with another pipeline before the template."""
        try:
            return self.framed([token.id for token in pipeline.tokenize(text, self.specials)])
        except ValueError:
            return None

    def framed(self, ids: list[int]) -> list[int]:
        return [
            id
            for slot in self.layout.slots
            for id in ([slot.id] if isinstance(slot, template.SpecialSlot) else ids)
        ]

    def variant(self, spec: Spec) -> Pipeline:
        """The pipeline of a changed Spec. The model is slow to build, so it is shared if equal."""
        pipeline = Pipeline(spec)
        if spec.model is self.spec.model:
            pipeline.model = self.pipeline.model
        return pipeline

    def tokens(self, ids: Sequence[int]) -> list[str | None]:
        """None for a number that is no token's id."""
        return [self.tok.convert_ids_to_tokens(id) if 0 <= id < 2**32 else None for id in ids]

    def text_of(self, token: str) -> str:
        """The text that an entry of the model stands for; empty if it is part of a character."""
        token = token.removeprefix(self.prefix) or token
        token = token.removesuffix(getattr(self.spec.model, "end_of_word_suffix", ""))
        if self.is_byte_level:
            with suppress(UnicodeDecodeError):
                return (from_symbols(token) or b"").decode()
            return ""
        return token.replace(self.space_mark, " ")

    def place(self, pointer: str) -> Place:
        """Where the part at `pointer` in the running pipeline comes from."""
        role = pointer.split("/")[1]
        stored = self.stored.spec
        if role in ("model", "added_tokens") or getattr(stored, role) == getattr(self.spec, role):
            return Place(self.file, pointer)
        if files.CONFIG in self.source.files:
            return Place(self.source.path(files.CONFIG), "/tokenizer_class")
        return Place(self.source.name, "")

    def place_of_added(self, content: str) -> Place:
        for index, token in enumerate(self.stored.stated_added_tokens):
            if token.content == content:
                return Place(self.file, below("/added_tokens", index))
        return Place(self.source.path(files.CONFIG), "")

    @property
    def file(self) -> str:
        has_json = files.TOKENIZER in self.source.files
        return self.source.path(files.TOKENIZER) if has_json else self.source.name

    @property
    def is_random(self) -> bool:
        return isinstance(self.spec.model, BPE) and self.spec.model.dropout > 0

    @property
    def prefix(self) -> str:
        return getattr(self.spec.model, "continuing_subword_prefix", "")

    @cached_property
    def added_ids(self) -> set[int]:
        return {token.id for token in self.spec.added_tokens}

    @cached_property
    def control_ids(self) -> set[int]:
        special = {token.id for token in self.spec.added_tokens if token.special}
        return special - {unk_id(self.spec.model)}

    @cached_property
    def layout(self) -> template.Layout:
        return template.lower(self.spec.post_processor, True, (False,))

    @cached_property
    def is_byte_level(self) -> bool:
        rewriting = steps(self.spec, "normalizer", "pre_tokenizer")
        return any(step.name == "ByteLevel" for step in rewriting)

    @cached_property
    def space_mark(self) -> str:
        for step in steps(self.spec, "normalizer", "pre_tokenizer"):
            match step.component:
                case pre_tokenizers.Metaspace(mark):
                    return mark
                case normalizers.Replace(pattern, mark) if pattern == _SPACE and mark:
                    return mark
        return " "
