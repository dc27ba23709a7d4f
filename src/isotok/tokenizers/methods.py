"""The encoding and decoding methods of an adopted backend, with the library's signatures."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any

from tokenizers import Tokenizer

from isotok.calls.plan import Plan, remember
from isotok.request import LITERAL, MATCH, SKIP_SPECIAL, SPLIT
from isotok.standin import DECLINED
from isotok.standin.replacements import Method, Replacements
from isotok.tokenizers import literal
from isotok.tokenizers.arguments import flag, ids_of, request_for, texts_of
from isotok.tokenizers.encodings import Details, Framer
from isotok.tokenizers.mirror import KEY, Mirror, Reading
from isotok.tokenizers.state import State

# A call with the backend's settings taken, and its size. It can be run later, on any thread.
Work = tuple[Callable[[], Any], Callable[[], int]]
_WORTH_A_THREAD = 20_000
_literal_call = literal.current.get


def _encoding(
    details: Details,
    backend: Any,
    mirror: Mirror,
    sequence: Any,
    pair: Any = None,
    is_pretokenized: Any = False,
    add_special_tokens: Any = True,
) -> Work:
    sides = (sequence,) if pair is None else (sequence, pair)
    if any(isinstance(side, str) == is_pretokenized for side in sides):
        raise TypeError("expected a text or, if it is split, a list of words")
    item = sequence if pair is None else sides
    run, size = _encodings(details, backend, mirror, [item], is_pretokenized, add_special_tokens)
    if is_pretokenized and pair is None and not all(isinstance(word, str) for word in sequence):
        raise TypeError("expected a list of words")
    return (lambda: run()[0]), size


def _encodings(
    details: Details,
    backend: Any,
    mirror: Mirror,
    input: Any,
    is_pretokenized: Any = False,
    add_special_tokens: Any = True,
) -> Work:
    texts, pairs, batched = texts_of(input, None, flag(is_pretokenized))
    if not batched:
        raise TypeError("expected a list of texts")
    size = partial(_size, texts, pairs)
    key = details, is_pretokenized, flag(add_special_tokens)
    if call := _literal_call():
        mirror.insist()
        framer = _framer(backend, mirror.reading(backend), *key, call)
        call.is_served = True
        return partial(framer.encodings, texts, pairs, call.trusted and call.trusted(texts)), size
    ready = mirror.ready
    if (known := ready.get(key)) is None:
        known = ready[key] = _framer(backend, mirror.reading(backend, size()), *key, None)
        if details is Details.CHARACTERS and known.first_ids:
            ready[add_special_tokens] = known
    return partial(known.encodings, texts, pairs), size


def _framer(
    backend: Any,
    reading: Reading,
    details: Details,
    words: bool,
    framed: bool,
    call: literal.LiteralCall | None,
) -> Framer:
    state, settings = _state(reading), (backend.truncation, backend.padding)
    specials = LITERAL if call else SPLIT if backend.encode_special_tokens else MATCH
    more_special = call.special if call else frozenset()
    key = (details, words, framed, specials, more_special, repr(settings))
    if known := reading.plans.get(key):
        return known  # type: ignore[no-any-return]
    if more_special:
        state = state.with_special(more_special)
    request = request_for(
        state, *settings, add_special_tokens=framed, specials=specials, split_into_words=words
    )
    return remember(
        reading.plans, key, Framer(state, Plan(state.encoding_engine, request), details)
    )


def _state(reading: Reading) -> State:
    if reading.state is None:
        raise ValueError(f"{literal.NEEDS_ISOTOK}: {reading.refusal}")
    return reading.state


def _size(texts: Sequence[Any], pairs: Sequence[Any] | None) -> int:
    return sum(map(len, texts)) + sum(map(len, filter(None, pairs or ())))


def _encode_hook(theirs: Method) -> Method:
    """It takes the most usual call in few steps, as each costs a tenth of what a sentence does."""
    otherwise = _hook(_at_once(partial(_encoding, Details.CHARACTERS)), theirs)

    def encode(self: Any, /, *given: Any, **options: Any) -> Any:
        if len(given) == 1 and type(text := given[0]) is str:
            framed = options.get("add_special_tokens") if options else True
            if len(options) <= 1 and (framer := _framer_of_one(self, framed)):
                try:
                    return framer.encoding(text)
                except DECLINED:
                    pass
        return otherwise(self, *given, **options)

    return encode


def _encode_batch(
    backend: Any,
    mirror: Mirror,
    input: Any,
    is_pretokenized: Any = False,
    add_special_tokens: Any = True,
) -> Any:
    """`transformers` gives a lone text as a batch of one."""
    is_one = type(input) is list and len(input) == 1 and type(input[0]) is str
    if (
        is_one
        and is_pretokenized is False
        and (framer := _framer_of_one(backend, add_special_tokens))
    ):
        return [framer.encoding(input[0])]
    arguments = input, is_pretokenized, add_special_tokens
    return _encodings(Details.CHARACTERS, backend, mirror, *arguments)[0]()


def _framer_of_one(backend: Any, framed: Any) -> Any:
    mirror = backend.__dict__.get(KEY)
    return mirror and type(framed) is bool and not _literal_call() and mirror.ready.get(framed)


def _decoder(backend: Any, mirror: Mirror, size: int) -> Callable[[Any, int], str]:
    ready = mirror.ready
    state = _state(mirror.reading(backend, size))
    if not state.decodes:
        raise ValueError("this release decodes an added token as it is written")
    decode = ready["decode"] = state.engine.decode
    return decode


def _decode(backend: Any, mirror: Mirror, ids: Any, skip_special_tokens: Any = True) -> str:
    if type(ids) is not list or type(skip_special_tokens) is not bool:
        ids, skip_special_tokens = ids_of(ids), flag(skip_special_tokens)
    decode = mirror.ready.get("decode") or _decoder(backend, mirror, len(ids))
    return decode(ids, SKIP_SPECIAL if skip_special_tokens else 0)


def _decodings(
    backend: Any, mirror: Mirror, sequences: Any, skip_special_tokens: Any = True
) -> Work:
    rows = [tuple(ids_of(ids)) for ids in ids_of(sequences)]
    options, size = SKIP_SPECIAL if flag(skip_special_tokens) else 0, partial(_size, rows, None)
    decode = mirror.ready.get("decode") or _decoder(backend, mirror, size())
    return (lambda: [decode(ids, options) for ids in rows]), size


def _at_once(prepare: Callable[..., Work]) -> Method:
    return lambda *arguments, **options: prepare(*arguments, **options)[0]()


def _hook(ours: Method, theirs: Method) -> Method:
    def method(self: Any, /, *arguments: Any, **options: Any) -> Any:
        if (mirror := self.__dict__.get(KEY)) is not None:
            try:
                return ours(self, mirror, *arguments, **options)
            except DECLINED:
                if _literal_call() and ours is not _decode:
                    raise
        return theirs(self, *arguments, **options)

    return method


def _async_hook(prepare: Callable[..., Work], theirs: Method) -> Method:
    """As the library does, it takes the backend's settings at once, and gives a future."""

    def method(self: Any, /, *arguments: Any, **options: Any) -> Any:
        by_library = partial(theirs, self, *arguments, **options)
        if (mirror := self.__dict__.get(KEY)) is None:
            return by_library()
        import asyncio

        try:
            work = prepare(self, mirror, *arguments, **options)
        except DECLINED:
            return by_library()
        return asyncio.get_running_loop().create_task(_awaited(work, by_library))

    return method


async def _awaited(work: Work, by_library: Callable[[], Awaitable[Any]]) -> Any:
    import asyncio

    run, size = work
    try:
        return run() if size() < _WORTH_A_THREAD else await asyncio.to_thread(run)
    except DECLINED:
        return await by_library()


HOOKS: dict[str, Callable[[Method], Method]] = {
    "encode": _encode_hook,
    "encode_batch": partial(_hook, _encode_batch),
    "encode_batch_fast": partial(_hook, _at_once(partial(_encodings, Details.NONE))),
    "decode": partial(_hook, _decode),
    "decode_batch": partial(_hook, _at_once(_decodings)),
    "async_encode": partial(_async_hook, partial(_encoding, Details.BYTES)),
    "async_encode_batch": partial(_async_hook, partial(_encodings, Details.CHARACTERS)),
    "async_encode_batch_fast": partial(_async_hook, partial(_encodings, Details.NONE)),
    "async_decode_batch": partial(_async_hook, _decodings),
}


def stand_in(hooks: Replacements) -> None:
    for name in HOOKS.keys() & vars(Tokenizer).keys():
        hooks.wrap(Tokenizer, name, HOOKS[name])
