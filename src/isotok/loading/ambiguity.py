"""Refuse added tokens that the normalizer makes ambiguous.

A token with `normalized` is sought as the normalizer spells it. Where two come out the same,
`tokenizers` picks another winner from load to load; where one comes out empty, it panics. This is
checked after the loading rules, which may change both the tokens and the normalizer.
"""

from isotok import limits
from isotok.errors import SpecError
from isotok.importing import import_lock
from isotok.source import Source, files
from isotok.spec import Spec
from isotok.spec.problems import below, shown
from isotok.spec.read import TokenizerFile
from isotok.spec.read_model import length_faults


def refuse_ambiguous_tokens(spec: Spec, stored: TokenizerFile, source: Source) -> None:
    normalized = tuple(token for token in spec.added_tokens if token.normalized)
    if not (spec.normalizer and normalized):
        return
    with import_lock:
        from isotok.reference.added_tokens import spellings

    owners: dict[str, str] = {}
    for spelling, token in spellings(Spec(spec.model, normalized, spec.normalizer)):
        owner = owners.setdefault(spelling, token.content)
        if spelling and owner == token.content:
            continue
        result = f"{shown(spelling)}, as {shown(owner)} is" if spelling else "nothing"
        problem = (
            f"the added token {shown(token.content)} is normalized to {result}, so it has no "
            'definite id; remove it, or give it "normalized": false'
        )
        raise SpecError(*_place(token.content, stored, source), problem)


def refuse_unfit_tokens(spec: Spec, stored: TokenizerFile, source: Source) -> None:
    """What the reader asks of the file's added tokens holds for those from elsewhere too."""
    owners: dict[int, str] = {}
    for token in spec.added_tokens:
        for _, problem in length_faults(token.content, ""):
            raise SpecError(*_place(token.content, stored, source), problem)
        if token.id > limits.LARGEST_ID:
            problem = (
                f"{shown(token.content)} would get the id {token.id:,}; "
                f"the largest is {limits.LARGEST_ID:,}"
            )
            raise SpecError(*_place(token.content, stored, source), problem)
        if (owner := owners.setdefault(token.id, token.content)) != token.content:
            problem = (
                f"{shown(owner)} and {shown(token.content)} would both get the id {token.id}, "
                "as the vocabulary's ids have gaps; list both in the vocabulary"
            )
            raise SpecError(*_place(token.content, stored, source), problem)


def _place(content: str, stored: TokenizerFile, source: Source) -> tuple[str, str]:
    """Its entry in tokenizer.json; the model as a whole if a config or the caller added it."""
    for index, token in enumerate(stored.stated_added_tokens):
        if token.content == content:
            return source.path(files.TOKENIZER), below("/added_tokens", index, "content")
    return source.name, ""
