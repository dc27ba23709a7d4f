"""Decoding one token at a time: `decode_stream`, `token_bytes` and strict UTF-8."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from isotok.calls import decode
from isotok.errors import checked_id
from isotok.reference import decoders as reference
from isotok.spec import Spec, decoders
from isotok.streaming import stages
from isotok.unicode.byte_symbols import from_symbols

if TYPE_CHECKING:
    from isotok.tokenizer.decoding import Decoding


class TokenDecoder:
    """The decoder of a Spec, applied to token strings."""

    def __init__(self, spec: Spec) -> None:
        self._decoder = spec.decoder
        self._steps = list(_opened(spec.decoder)) if spec.decoder else []
        self._specials = {token.content for token in spec.added_tokens if token.special}

    def is_special(self, token: str) -> bool:
        return token in self._specials

    def text_of(self, tokens: Iterable[str]) -> str:
        return reference.decode(self._decoder, list(tokens))

    def bytes_of(self, token: str) -> bytes:
        for step in self._steps:
            match step:
                case decoders.ByteLevel():
                    return from_symbols(token) or token.encode()
                case decoders.ByteFallback() if (byte := reference.byte_of(token)) is not None:
                    return bytes([byte])
                case decoders.Fuse():
                    break  # what follows works on the whole text
                case decoders.CTC():
                    token = "".join(reference.run(step, [token]))
                case _:
                    token = reference.run(step, ["x", token, "x"])[1]
        return token.encode()

    def check_utf8(self, tokens: list[str]) -> None:
        """Raise `UnicodeDecodeError` if the bytes of `tokens` are not valid."""
        stages.feed(self.stages("strict"), tokens, last=True)

    def stages(self, errors: str) -> list[stages.Stage]:
        return stages.of_decoder(self._steps, errors) if self._decoder else [stages.Spacing()]


class DecodeStream:
    """Turns ids into text as they come. The pieces join to what `decode` gives for all the ids.

    Text that a later id could still change is held back, so a piece is never half a character.
    """

    _stages: list[stages.Stage]
    _prompt_bounds: list[int] | None  # until it is known that no prompt is being skipped
    _in_prompt: bool
    _previous: int | None

    def __init__(self, tok: "Decoding", skip_special: bool, clean_up: bool | None) -> None:
        self._tok, self._skip_special = tok, skip_special
        self._cleans = decode.cleans_up(tok, clean_up)
        self._start()

    def step(self, token_id: int) -> str:
        """The text that this id settles, which may be none."""
        token_id = checked_id(token_id)
        decode.refuse_unknown(self._tok, [token_id])
        previous, self._previous = self._previous, token_id
        if self._tok._settings["groups_ids"] and token_id in (previous, self._tok.pad_token_id):
            return ""
        tokens = decode.tokens_of(self._tok, [token_id], self._skip_special)
        if self._prompt_bounds:
            opens, closes = self._prompt_bounds
            self._in_prompt = token_id != closes if self._in_prompt else token_id == opens
            if self._in_prompt:
                return ""
            self._prompt_bounds = None
        return stages.feed(self._stages, tokens, last=False)

    def flush(self) -> str:
        """The text that was held back. The next `step` starts a new text."""
        text = stages.feed(self._stages, [], last=True)
        self._start()
        return text

    def _start(self) -> None:
        settings = self._tok._settings
        self._prompt_bounds = settings["prompt_bounds"] if self._skip_special else None
        self._in_prompt, self._previous = False, None
        self._stages = self._tok._token_decoder().stages("replace")
        if self._cleans:
            self._stages += [stages.Replacing(old, old.strip()) for old in decode.SPACED]
        self._stages += [stage for name in settings["text_fixes"] for stage in stages.of_fix(name)]


def _opened(decoder: decoders.Decoder) -> Iterator[decoders.Decoder]:
    if isinstance(decoder, decoders.Sequence):
        for inner in decoder.decoders:
            yield from _opened(inner)
    else:
        yield decoder
