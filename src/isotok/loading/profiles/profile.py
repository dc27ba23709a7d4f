"""What one tokenizer class of `transformers` does, and what it has to work with."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, TypeAlias

from isotok.loading.options import EXTRAS, OLD_EXTRAS, Options
from isotok.loading.tokens import Stated
from isotok.spec import Spec
from isotok.spec.processors import PostProcessor

TokenAndId: TypeAlias = tuple[str, int]


@dataclass(frozen=True)
class Built:
    """A pipeline that has its added tokens, and so can tell the ids for a template."""

    spec: Spec
    options: Options
    missed: set[str] = field(default_factory=set)  # the tokens that were sought in vain

    @cached_property
    def _added(self) -> dict[str, int]:
        return {token.content: token.id for token in self.spec.added_tokens}

    def find(self, token: str) -> int | None:
        token_id = self._added.get(token, self.spec.model.vocab.get(token))
        if token_id is None:
            self.missed.add(token)
        return token_id

    def token(self, token: str) -> TokenAndId:
        """Unk stands in for an unknown token, as with `convert_tokens_to_ids`."""
        token_id = self.find(token)
        return self.role("unk") if token_id is None else (token, token_id)

    def role(self, role: str) -> TokenAndId:
        token = self.options.token(f"{role}_token")
        if (token_id := self.find(token)) is None:
            raise self.options.refusal(f"{role}_token", f"{token!r} is not in the vocabulary")
        return token, token_id


def stated_extras(options: Options, otherwise: Sequence[Stated] = ()) -> Sequence[Stated]:
    """Once the config has the key for extra tokens, even as null, a class's own list is lost."""
    if EXTRAS in options.values:
        return options[EXTRAS] or ()
    return otherwise or options[OLD_EXTRAS] or ()


@dataclass(frozen=True)
class Profile:
    """The default is the generic class, which runs the file."""

    # The constructor's default for each config key.
    defaults: Mapping[str, Any] = field(default_factory=dict)
    # From the file's Spec to a model, a normalizer, a pre-tokenizer and a decoder.
    pipeline: Callable[[Spec, Options], Spec] | None = None
    # The post-processor that takes the place of the file's.
    template: Callable[[Built], PostProcessor] | None = None
    extras: Callable[[Options], Sequence[Stated]] = stated_extras
    # The flags for a role whose token is given as a plain string.
    flags: Mapping[str, Mapping[str, bool]] = field(default_factory=dict)
    # The role whose token serves for one that is not set.
    stand_ins: Mapping[str, str] = field(default_factory=dict)
    # Roles that the class sets back to its default, after it has added the token stated for them.
    fixed_roles: Sequence[str] = ()
    # Special tokens are added a second time: as they were given, or stripped of their flags.
    adds_again: Literal["as given", "plain"] | None = None
    # Special tokens that are only listed, once everything is built.
    late_extras: Sequence[str] = ()
    padding_side: Literal["left", "right"] = "right"
    model_input_names: Sequence[str] = ("input_ids", "attention_mask")
    text_fixes: Sequence[str] = ()
    # By name, the pipelines that the class puts in place for some calls.
    variants: Mapping[str, Callable[[Built], Spec]] = field(default_factory=dict)
    # The settings that only a few classes have.
    settings: Callable[[Built], Mapping[str, Any]] = lambda built: {}
