"""What a backend remembers of its added tokens, but neither shows nor saves.

A token stays special if it ever was. Before 0.23, the library also goes on seeking a token in the
text, raw or normalized, as it was added, and spells it by the normalizer of the last addition.
"""

from collections.abc import Iterable
from typing import Any

from isotok.tokenizers import releases
from isotok.tokenizers.parts import Refusal, stage_json, with_stages


class History:
    def __init__(self, backend: Any) -> None:
        self._is_old = releases.keeps_old_spellings()
        self._special: set[str] = set()
        self._sought_normalized: dict[str, set[bool]] = {}
        self._normalizer: bytes | None = None
        self.note_added(backend, backend.get_added_tokens_decoder().values())

    def note_added(self, backend: Any, tokens: Iterable[Any]) -> None:
        self._note([token.__getstate__() for token in tokens])
        if self._is_old:
            try:
                self._normalizer = stage_json(backend, "normalizer")
            except Refusal:
                self._normalizer = None

    def amend(self, listed: list[dict[str, Any]]) -> None:
        """Give the tokens that the backend lists the flags by which it acts."""
        self._note(listed)
        if self._is_old:
            for content in self._sought_normalized.keys() - {"", *(t["content"] for t in listed)}:
                raise Refusal(f"it still seeks {content!r}, whose id another added token has taken")
        for token in listed:
            token["special"] = token["content"] in self._special
            if self._is_old:
                token["normalized"], *other = self._sought_normalized[token["content"]]
                if other:
                    raise Refusal(f"it seeks {token['content']!r} both raw and normalized")

    def check_spellings(self, backend: Any, tokens: list[dict[str, Any]], now: bytes) -> None:
        """`now` is the backend's normalizer."""
        if not self._is_old or self._normalizer == now:
            return
        earlier = self._normalizer and with_stages(normalizer=self._normalizer).normalizer
        for content in (token["content"] for token in tokens if token["normalized"]):
            spellings = {
                each.normalize_str(content) if each else content
                for each in (earlier, backend.normalizer)
            }
            if self._normalizer is None or len(spellings) > 1:
                raise Refusal(
                    f"the backend still spells the added token {content!r} by earlier rules; "
                    "call its add_tokens([]) to renew that"
                )

    def _note(self, tokens: list[dict[str, Any]]) -> None:
        for token in sorted(tokens, key=lambda token: not token["special"]):
            if (content := token["content"]) not in self._special:
                self._sought_normalized.setdefault(content, set()).add(token["normalized"])
                if token["special"]:
                    self._special.add(content)
