"""A running tokenizer. The work behind calls, chats and chunks takes this, never a Tokenizer."""

from __future__ import annotations

from isotok.request import CLEAN_UP, LITERAL, MATCH, SPLIT, Request
from isotok.runtime import edits, engines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any

    from isotok.loading.settings import Settings
    from isotok.runtime.started import Started
    from isotok.source import Source


class Runtime:
    """An engine with its settings and its source. It never changes, but for what it remembers.

    `choice` and `threads` are the caller's arguments `engine` and `threads`.
    """

    def __init__(
        self,
        source: Source,
        choice: str = "auto",
        threads: int | None = None,
        started: Started | None = None,
    ) -> None:
        self.source, self.choice, self.threads = source, choice, threads
        self._started = started = started or engines.start(source, choice, threads)
        self.engine, self.kind = started.engine, started.kind
        self.python_stages = started.python_stages
        self.settings: Settings = started.settings
        self.plans: dict[Any, Any] = {}  # for `isotok.calls.options`
        self._variants: dict[str, Runtime] = {}

    def replace(self, overrides: Mapping[str, Any]) -> Runtime:
        """A role may be given by its id, as in `pad_token_id`."""
        stated = dict(overrides)
        for key in overrides:
            if key.endswith("_token_id"):
                role = key.removesuffix("_id")
                if role in overrides:
                    raise TypeError(f"pass {role} or {key}, not both")
                stated[role] = self._token_for(key, stated.pop(key))
        return self._edited(self.source.replace(stated))

    def with_tokens(self, tokens: str | Iterable[Any], special: bool) -> Runtime:
        return self._edited(self.source.with_tokens(tokens, special))

    def variant(self, name: str) -> Runtime:
        """What encodes a "target" text, or one of the profile's `variants`.

        A translation model's template names the language, which differs for the target.
        """
        overrides = self.settings["target_overrides"]
        if name == "target" and not overrides:
            return self
        if name not in self._variants:
            source = self.source
            self._variants[name] = self._relative(
                source.replace_early(overrides) if name == "target" else source.variant(name)
            )
        return self._variants[name]

    def role(self, name: str) -> tuple[str | None, int | None]:
        """The token that has a role such as "pad_token", and its id."""
        token = self.settings["special_tokens"].get(name)
        return token, None if token is None else self.settings["special_ids"].get(token)

    def specials(self, literal: bool, split: bool | None = None) -> int:
        """What a call makes of special tokens in the text."""
        if literal:
            return LITERAL
        return (
            SPLIT if (self.settings["split_special_tokens"] if split is None else split) else MATCH
        )

    def clean_up(self, asked: bool | None) -> int:
        """The option of decoding for the argument `clean_up_tokenization_spaces`."""
        wanted = self.settings["clean_up_tokenization_spaces"] if asked is None else asked
        return CLEAN_UP if wanted and self.settings["clean_up_applies"] else 0

    def template_length(self, pair: bool) -> int:
        encoded = self.engine.encoder(Request()).batch([""], [""] if pair else None)
        return len(encoded["input_ids"][0])

    def _token_for(self, key: str, token_id: Any) -> str | None:
        if token_id is None:
            return None
        token = self.engine.token(token_id)
        if token is None:
            raise ValueError(f"{key} is {token_id}, but no token has that id")
        contents = (t["content"] for t in self.settings["added_tokens"] if t["id"] == token_id)
        return next(contents, token)  # the engine gives a normalized token as it is spelled

    def _edited(self, source: Source) -> Runtime:
        new = source.edits[len(self.source.edits) :]
        return self._relative(source, edits.applied(self._started, source, new))

    def _relative(self, source: Source, started: Started | None = None) -> Runtime:
        started = started or engines.start(source, self.choice, self.threads, like=self._started)
        return Runtime(source, self.choice, self.threads, started)
