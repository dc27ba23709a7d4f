"""Pieces of pipelines that several classes share."""

from isotok.loading.options import Options
from isotok.spec import Spec, normalizers
from isotok.spec.normalizers import Normalizer
from isotok.spec.patterns import Pattern
from isotok.spec.pre_tokenizers import PrependScheme

SPACE = "▁"


def text(source: str) -> Pattern:
    return Pattern(source, is_regex=False)


def regex(source: str) -> Pattern:
    return Pattern(source, is_regex=True)


def in_turn(*steps: Normalizer | None) -> Normalizer | None:
    """Those of the steps that are there."""
    present = tuple(step for step in steps if step is not None)
    return normalizers.Sequence(present) if len(present) > 1 else next(iter(present), None)


def character_map(file: Spec) -> Normalizer | None:
    """The file's first top-level Precompiled normalizer: the only one that a class keeps."""
    stored = file.normalizer
    steps = stored.normalizers if isinstance(stored, normalizers.Sequence) else (stored,)
    return next((step for step in steps if isinstance(step, normalizers.Precompiled)), None)


def lowercase(options: Options) -> Normalizer | None:
    return normalizers.Lowercase() if options["do_lower_case"] else None


def squeeze_spaces(content: str = " ") -> Normalizer:
    return normalizers.Replace(regex(" {2,}"), content)


def prepend_scheme(options: Options) -> PrependScheme:
    return "always" if options["add_prefix_space"] else "never"
