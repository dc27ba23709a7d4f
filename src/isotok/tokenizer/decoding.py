"""The methods of a Tokenizer that turn ids back into text."""

from __future__ import annotations

from isotok.errors import check_ids, checked_tokens
from isotok.tokenizer.vocabulary import Vocabulary

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from isotok.engine import Engine
    from isotok.loading.settings import Settings
    from isotok.source import Source
    from isotok.streaming import DecodeStream, TokenDecoder


class Decoding(Vocabulary):
    _source: Source
    _decode: Callable[[Iterable[int], bool], str]
    _unedited: tuple[bool | None, ...]
    _loaded_decoder: TokenDecoder | None = None

    def _adopt(self, engine: Engine, settings: Settings) -> None:
        super()._adopt(engine, settings)
        vars(self).update(_decode=engine.decode, _unedited=_unedited(settings))

    def decode(
        self,
        token_ids: Any,
        skip_special_tokens: bool = False,
        clean_up_tokenization_spaces: bool | None = None,
        errors: str = "replace",
    ) -> Any:
        """The text of a sequence of ids, or a list of texts for a sequence of sequences.

        Bytes that are no UTF-8 become U+FFFD; with `errors="strict"` they raise instead.
        """
        if (
            type(token_ids) is list
            and token_ids
            and type(token_ids[0]) is int
            and clean_up_tokenization_spaces in self._unedited
            and errors == "replace"
        ):
            plainly = self._decode
            try:
                return plainly(token_ids, True if skip_special_tokens else False)  # noqa: SIM210
            except (TypeError, OverflowError):
                check_ids(token_ids)
                raise
        from isotok.calls import decode

        return decode.decode(
            self, token_ids, bool(skip_special_tokens), clean_up_tokenization_spaces, errors
        )

    def batch_decode(
        self,
        sequences: Any,
        skip_special_tokens: bool = False,
        clean_up_tokenization_spaces: bool | None = None,
        errors: str = "replace",
    ) -> list[str]:
        """The text of each sequence of ids."""
        if len(sequences) == 0:
            return []
        texts = self.decode(sequences, skip_special_tokens, clean_up_tokenization_spaces, errors)
        return [texts] if isinstance(texts, str) else texts

    def decode_stream(
        self, skip_special_tokens: bool = False, clean_up_tokenization_spaces: bool | None = None
    ) -> DecodeStream:
        """An incremental `decode`: call `step(id)` for each id, then `flush()`."""
        from isotok.streaming import DecodeStream

        return DecodeStream(self, skip_special_tokens, clean_up_tokenization_spaces)

    def token_bytes(self, token_id: int) -> bytes:
        """The bytes that a token stands for in the middle of a text."""
        token = self._token(token_id)
        if token is None:
            raise ValueError(f"no token has the id {token_id}")
        return self._token_decoder().bytes_of(token)

    def convert_tokens_to_string(self, tokens: Iterable[str]) -> str:
        """The text that the decoder makes of these token strings."""
        return self._token_decoder().text_of(checked_tokens(tokens))

    def _token_decoder(self) -> TokenDecoder:
        decoder = self._loaded_decoder
        if decoder is None:
            from isotok.loading.rules import load
            from isotok.streaming import TokenDecoder

            decoder = vars(self)["_loaded_decoder"] = TokenDecoder(load(self._source).spec)
        return decoder


def _unedited(settings: Settings) -> tuple[bool | None, ...]:
    """The values of the clean-up argument under which the engine's text is the result."""
    edits_ids = settings["prompt_bounds"] or settings["groups_ids"]
    if edits_ids or settings["text_fixes"] or settings["refuses_unknown_ids"]:
        return ()
    if not settings["clean_up_applies"]:
        return False, None, True
    return (False,) if settings["clean_up_tokenization_spaces"] else (False, None)
