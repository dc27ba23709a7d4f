"""Mistakes that a port may have made, each as an encoder that makes it.

If one gives exactly the port's wrong ids, it is very likely the port's own.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import product
from typing import Any, Literal, TypeAlias

from isotok.parity.cases.patterns import branches
from isotok.parity.spelling import literal
from isotok.parity.steps import Step, options_of, steps, with_step
from isotok.parity.subject import Place, Subject
from isotok.spec import Spec, normalizers, pre_tokenizers
from isotok.spec.added_tokens import AddedToken
from isotok.spec.patterns import Pattern, tree

_Variant: TypeAlias = tuple[str, Place, Spec]  # what is changed, where, and the result

_FORMS: tuple[Literal["NFC", "NFD", "NFKC", "NFKD"], ...] = ("NFC", "NFD", "NFKC", "NFKD")
_WORD_SPLITTERS = ("BertPreTokenizer", "Whitespace", "WhitespaceSplit")
_MOST_BRANCHES = 24
_CHOICES = {
    "prepend_scheme": ("always", "first", "never"),
    "behavior": ("Isolated", "Removed", "Contiguous", "MergedWithPrevious", "MergedWithNext"),
    "strip_accents": (True, False),
}
_INPUT_EDITS: dict[str, Callable[[str], str]] = {
    "cut the input at its first NUL": lambda text: text.partition("\0")[0],
    "trimmed whitespace off the input": str.strip,
    "put a space before the input": lambda text: " " + text,
    "turned CR LF into LF": lambda text: text.replace("\r\n", "\n"),
    "turned CR LF or CR into LF": lambda text: re.sub("\r\n?", "\n", text),
    "dropped a byte order mark": lambda text: text.removeprefix("\ufeff"),
    "dropped characters beyond 16 bits": lambda text: re.sub("[^\0-\uffff]", "", text),
    "turned each run of spaces into one": lambda text: re.sub(" +", " ", text),
    "turned each run of whitespace into one space": lambda text: re.sub(r"\s+", " ", text),
    "lower-cased the input with its language's own function": str.lower,
    "read UTF-8 as Latin-1": lambda text: text.encode().decode("latin-1"),
    **{
        f"normalized the input to {form} with its platform's Unicode tables": partial(
            unicodedata.normalize, form
        )
        for form in _FORMS
    },
}


@dataclass(frozen=True)
class Cause:
    summary: str
    place: Place | None = None


@dataclass(frozen=True)
class Mistake:
    cause: Cause
    encode: Callable[[str], list[int] | None]


class Mistakes:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._of_token = cache(lambda token: self._of_specs(_flag_variants(subject, [token])))
        self._general = [
            *self._of_specs(_flag_variants(subject, subject.spec.added_tokens)),
            *self._of_specs(_without_added_tokens(subject)),
            *self._of_specs(_step_variants(subject, "normalizer", "pre_tokenizer", "model")),
            *(self._of_input(what, edit) for what, edit in _INPUT_EDITS.items()),
        ]

    def possible_on(self, text: str) -> list[Mistake]:
        """Of those that fit equally well, the earlier is the likelier."""
        held = [token for token in self._subject.spec.added_tokens if token.content in text]
        return [mistake for token in held[:3] for mistake in self._of_token(token)] + self._general

    def _of_specs(self, variants: Iterable[_Variant]) -> list[Mistake]:
        return [self._of_spec(*variant) for variant in variants]

    def _of_spec(self, what: str, place: Place, spec: Spec) -> Mistake:
        subject = self._subject
        pipeline = cache(partial(subject.variant, spec))
        return Mistake(Cause(f"as if {what}", place), lambda text: subject.ids_by(pipeline(), text))

    def _of_input(self, what: str, edit: Callable[[str], str]) -> Mistake:
        return Mistake(Cause(f"as if it {what}"), lambda text: self._subject.ids(edit(text)))


def _flag_variants(subject: Subject, tokens: Sequence[AddedToken]) -> Iterator[_Variant]:
    for flag, value in product(("single_word", "lstrip", "rstrip", "normalized"), (False, True)):
        change: dict[str, Any] = {flag: value}
        changed = {t.id: replace(t, **change) for t in tokens if getattr(t, flag) != value}
        if changed:
            first = next(iter(changed.values())).content
            file, pointer = subject.place_of_added(first)
            whose = literal(first) if len(changed) == 1 else "all added tokens"
            added = tuple(changed.get(token.id, token) for token in subject.spec.added_tokens)
            yield (
                f"{flag} of {whose} were {literal(value)}",
                Place(file, pointer and f"{pointer}/{flag}"),
                replace(subject.spec, added_tokens=added),
            )


def _without_added_tokens(subject: Subject) -> Iterator[_Variant]:
    spec, place = subject.spec, subject.place("/added_tokens")
    plain = tuple(token for token in spec.added_tokens if not token.special)
    for what, kept in (("special", plain), ("added", ())):
        if kept != spec.added_tokens:
            yield f"it did not look for {what} tokens", place, replace(spec, added_tokens=kept)


def _step_variants(subject: Subject, *roles: str) -> Iterator[_Variant]:
    for step in steps(subject.spec, *roles):
        for what, key, component in _variants_of(step):
            place = subject.place(step.pointer + key)
            yield what, place, with_step(subject.spec, step.pointer, component)


def _variants_of(step: Step) -> Iterator[tuple[str, str, Any]]:
    """What is changed, the rest of its pointer, and the changed step."""
    for key, value in options_of(step.component).items():
        for other in _CHOICES.get(key, [not value] if isinstance(value, bool) else []):
            if other != value:
                what = f"{key} of {step.name} were {literal(other)}"
                yield what, f"/{key}", replace(step.component, **{key: other})
    if step.pointer != "/model":
        yield f"it skipped {step.name}", "", None
    for kinds, module in ((_FORMS, normalizers), (_WORD_SPLITTERS, pre_tokenizers)):
        for kind in kinds if step.name in kinds else ():
            if kind != step.name:
                yield f"{step.name} were {kind}", "", getattr(module, kind)()
    options = branches(step.pattern.tree) if step.pattern else ()
    for index in range(len(options) if 1 < len(options) <= _MOST_BRANCHES else 0):
        rest = _pattern_of(tree.Alternation(options[:index] + options[index + 1 :]))
        what = f"the pattern of {step.name} lacked branch {index + 1} of {len(options)}"
        if isinstance(step.component, pre_tokenizers.ByteLevel):
            yield what, "", _byte_level_with(step.component, rest)
        else:
            yield what, "/pattern", replace(step.component, pattern=rest)


def _byte_level_with(step: pre_tokenizers.ByteLevel, pattern: Pattern) -> pre_tokenizers.Sequence:
    """ByteLevel in three steps. A Metaspace whose mark is the space adds just the prefix space."""
    prefix = pre_tokenizers.Metaspace(" ", "always" if step.add_prefix_space else "never", False)
    split = pre_tokenizers.Split(pattern, "Isolated")
    return pre_tokenizers.Sequence((prefix, split, pre_tokenizers.ByteLevel(False, False)))


def _pattern_of(node: tree.Node) -> Pattern:
    """A pattern that has a tree but no spelling. Matchers are cached by source, so it is unique."""
    pattern = Pattern(repr(node), is_regex=True)
    vars(pattern)["tree"] = node
    return pattern
