"""From ids to text: the twin of src/kernel/decode."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from os.path import commonprefix
from threading import Lock
from typing import Any

from isotok.errors import check_ids, checked_id, checked_tokens, listed_ids
from isotok.reference import decoders, stream_stages, text_fixes
from isotok.reference.stops import Stops
from isotok.request import CLEAN_UP, KEEP_PROMPT, SKIP_SPECIAL, STRICT
from isotok.spec import Spec
from isotok.spec import decoders as steps
from isotok.spec.finishing import Finishing
from isotok.unicode.byte_symbols import from_symbols


class Decoder:
    """`strings` has what the decoder gets for each id."""

    def __init__(self, spec: Spec, finishing: Finishing, strings: Mapping[int, str]) -> None:
        self.finishing, self.strings, self._decoder = finishing, strings, spec.decoder
        self.specials = {token.content for token in spec.added_tokens if token.special}

    def decode(self, ids: Iterable[int], options: int) -> str:
        tokens = list(_Sieve(self, options).tokens(ids))
        if options & STRICT:
            stream_stages.feed(stream_stages.of_decoder(self._decoder, "strict"), tokens, True)
        text = decoders.decode(self._decoder, tokens)
        if options & CLEAN_UP:
            text = text_fixes.cleaned_up(text)
        return text_fixes.apply(self.finishing.text_fixes, text)

    def join(self, tokens: Iterable[str]) -> str:
        listed = checked_tokens(tokens)
        "".join(listed).encode()  # refuses a lone surrogate
        return decoders.decode(self._decoder, listed)

    def token_bytes(self, token_id: int) -> bytes:
        if (token := self.strings.get(checked_id(token_id))) is None:
            raise ValueError(f"no token has the id {token_id}")
        for step in decoders.in_order(self._decoder):
            match step:
                case steps.ByteLevel():
                    return from_symbols(token) or token.encode()
                case steps.ByteFallback() if (byte := decoders.byte_of(token)) is not None:
                    return bytes([byte])
                case steps.Fuse():
                    break  # what follows works on the whole text
                case steps.CTC():
                    token = "".join(decoders.run(step, [token]))
                case _:
                    token = decoders.run(step, ["x", token, "x"])[1]
        return token.encode()

    def stages(self, options: int) -> list[stream_stages.Stage]:
        stages = stream_stages.of_decoder(self._decoder, "replace")
        if options & CLEAN_UP:
            stages += [stream_stages.Replacing(old, old.strip()) for old in text_fixes.SPACED]
        return stages + [
            s for name in self.finishing.text_fixes for s in stream_stages.of_fix(name)
        ]


class _Sieve:
    """Turns the ids of one text into the strings that reach the decoder."""

    def __init__(self, decoder: Decoder, options: int) -> None:
        self._decoder, self._skips = decoder, options & SKIP_SPECIAL
        skips_prompt = self._skips and not options & KEEP_PROMPT
        self._bounds = decoder.finishing.prompt_bounds if skips_prompt else ()
        self._in_prompt = False
        self._previous: int | None = None

    def tokens(self, given: Iterable[int]) -> Iterator[str]:
        """A token is skipped for its string, not its id, as in `tokenizers`."""
        strings, finishing = self._decoder.strings, self._decoder.finishing
        ids = check_ids(given)
        if finishing.refuses_unknown_ids:
            for unknown in (id for id in ids if id not in strings):
                raise ValueError(f"no token has the id {unknown}")
        for id in ids:
            if self._is_in_prompt(id) or (finishing.groups_ids and self._is_grouped_away(id)):
                continue
            if id in strings and not (self._skips and strings[id] in self._decoder.specials):
                yield strings[id]

    def _is_in_prompt(self, id: int) -> bool:
        if self._bounds:
            opens, closes = self._bounds
            self._in_prompt = id != closes and (self._in_prompt or id == opens)
            self._bounds = self._bounds if self._in_prompt else ()
        return self._in_prompt

    def _is_grouped_away(self, id: int) -> bool:
        previous, self._previous = self._previous, id
        return id in (previous, self._decoder.finishing.blank_id)


class DecodeStream:
    """Turns ids into text as they come."""

    def __init__(self, decoder: Decoder, options: int, prompt: Any, stops: Sequence[str]) -> None:
        self._decoder, self._options, self._stops = decoder, options, Stops(stops)
        self._skipped = decoder.specials if options & SKIP_SPECIAL else set()
        self._was_flushed = False
        self._lock = Lock()  # as in the kernel, steps from several threads take turns
        self._start()
        if ids := listed_ids(prompt):
            self._decoded(ids, last=False)
            self._settle_early()

    @property
    def stopped(self) -> str | None:
        """The stop string at which the text has ended."""
        return self._stops.met

    def step(self, token_id: Any) -> str:
        """The text that an id, or a list of ids, settles. That may be none."""
        ids = listed_ids(token_id)
        with self._lock:
            if self._was_flushed:
                self._stops.start_again()
                self._was_flushed = False
            return "" if self.stopped else self._advance(ids, last=False)

    def flush(self) -> str:
        """The text that was held back. The next `step` starts a new text."""
        with self._lock:
            text = "" if self.stopped or self._was_flushed else self._advance([], last=True)
            self._start()
            self._was_flushed = True
        return text

    def _start(self) -> None:
        self._sieve = _Sieve(self._decoder, self._options)
        self._stages = self._decoder.stages(self._options)
        self._settled_early = ""  # the stages still hold it back

    def _advance(self, ids: list[int], last: bool) -> str:
        stops, done = self._stops, 0
        for end, token in enumerate(map(self._decoder.strings.get, ids), 1):
            if token in self._skipped and stops.spell(token):
                stops.add(self._decoded(ids[done:end], last=False) + self._settle_early())
                if stops.add_skipped(token):
                    return stops.release(last=True)
                done = end
        stops.add(self._decoded(ids[done:], last))
        return stops.release(last)

    def _decoded(self, ids: list[int], last: bool) -> str:
        """What was settled early is not new if it comes out after all."""
        text = stream_stages.feed(self._stages, list(self._sieve.tokens(ids)), last)
        same = len(commonprefix([text, self._settled_early]))
        self._settled_early = self._settled_early[same:] if same == len(text) else ""
        return text[same:]

    def _settle_early(self) -> str:
        """What the stages still owe if the text ends here, though it may go on."""
        owed = stream_stages.feed(deepcopy(self._stages), [], last=True)
        same = len(commonprefix([owed, self._settled_early]))
        self._settled_early = owed
        return owed[same:]
