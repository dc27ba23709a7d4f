"""Derive test inputs from a tokenizer's own Spec. The same files always give the same inputs."""

from collections.abc import Iterable
from itertools import chain

from isotok.parity.cases import added_tokens, common, models, stages, vocabulary
from isotok.parity.cases.case import Case, tagged
from isotok.parity.subject import Subject

__all__ = ["Case", "derive"]


def derive(subject: Subject, corpus: Iterable[str] = ()) -> list[Case]:
    """No text comes twice, and none that the tokenizer cannot encode. `corpus` comes last."""
    if subject.is_random:
        raise ValueError(
            f"{subject.place('/model/dropout')}: BPE dropout makes the ids random, so there are "
            "none to expect; set it to null"
        )
    entries = vocabulary.entry_texts(subject)
    features: dict[str, str] = {}
    for feature, text in chain(
        common.cases(),
        added_tokens.cases(subject),
        stages.cases(subject.spec, entries),
        models.cases(subject, entries),
        vocabulary.cases(subject, entries),
        tagged("corpus", corpus),
    ):
        features.setdefault(text, feature)
    return [Case(tag, text) for text, tag in features.items() if subject.ids(text) is not None]
