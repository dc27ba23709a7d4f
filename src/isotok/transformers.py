"""A Tokenizer for libraries that insist on a `PreTrainedTokenizerBase`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

try:
    from transformers import AddedToken, BatchEncoding, PreTrainedTokenizerBase
except ModuleNotFoundError as error:
    raise ImportError("isotok.transformers needs: pip install transformers") from error

from isotok.calls import batch_encoding
from isotok.loading.keys import CALL_SETTINGS
from isotok.loading.rules import load
from isotok.loading.save import save
from isotok.runtime import Runtime
from isotok.runtime.started import Started
from isotok.spec.models import Model
from isotok.spec.write import write_decoder
from isotok.tokenizer import Tokenizer, of_runtime, runtime_of

__all__ = ["TransformersTokenizer"]

# The settings that libraries assign to, besides the special tokens.
_ASSIGNABLE = (*CALL_SETTINGS, "chat_template", "sanitize_control_tokens")
# Assigning to one of these rebuilds the template in `transformers`; here it would pass unnoticed.
_FIXED = ("add_bos_token", "add_eos_token", "src_lang", "tgt_lang")


def _setting(tok: Tokenizer, key: str) -> Any:
    return getattr(tok, key, runtime_of(tok).settings.get(key))


def _forwarded(name: str) -> Any:
    def method(self: TransformersTokenizer, *arguments: Any, **options: Any) -> Any:
        result = getattr(self._configured(), name)(*arguments, **options)
        if not isinstance(result, batch_encoding.BatchEncoding):
            return result
        rows: Any = _LazyRows(result) if result.is_fast else None
        return _Result(result.data, rows, n_sequences=0)

    method.__name__, method.__doc__ = name, getattr(Tokenizer, name).__doc__
    return method


class TransformersTokenizer(PreTrainedTokenizerBase):
    """Mutable, as its base class is. The Tokenizer that it wraps never changes."""

    is_fast = True

    def __init__(self, tokenizer: Tokenizer) -> None:
        if not isinstance(tokenizer, Tokenizer):
            raise TypeError(f"expected an isotok.Tokenizer; found {type(tokenizer).__name__}")
        self._wrapped = tokenizer
        super().__init__(  # type: ignore[no-untyped-call]
            name_or_path=tokenizer.name_or_path,
            extra_special_tokens=tokenizer.extra_special_tokens,
            **tokenizer.special_tokens_map,
            **{key: _setting(tokenizer, key) for key in _ASSIGNABLE},
        )

    @classmethod
    def from_pretrained(cls, name_or_folder: Any, **options: Any) -> Self:  # type: ignore[override]
        """`options` are those of `Tokenizer.from_pretrained`."""
        return cls(Tokenizer.from_pretrained(name_or_folder, **options))

    def __setattr__(self, key: str, value: Any) -> None:
        if key in _FIXED:
            raise AttributeError(
                f"cannot change {key} here; wrap tok.replace({key}={value!r}), or pass it to "
                "from_pretrained"
            )
        super().__setattr__(key, value)  # type: ignore[no-untyped-call]

    __call__ = _forwarded("__call__")
    encode = _forwarded("encode")
    tokenize = _forwarded("tokenize")
    apply_chat_template = _forwarded("apply_chat_template")
    decode = _forwarded("decode")
    batch_decode = _forwarded("batch_decode")

    @property
    def backend_tokenizer(self) -> _Backend:
        return _backend(self._wrapped)

    _tokenizer = backend_tokenizer

    def _convert_id_to_token(self, index: int) -> str | None:
        return runtime_of(self._wrapped).engine.token(index)

    def convert_tokens_to_ids(self, tokens: Any) -> Any:
        return self._wrapped.convert_tokens_to_ids(tokens)

    def convert_ids_to_tokens(self, ids: Any, skip_special_tokens: bool = False) -> Any:
        tok = self._configured() if skip_special_tokens else self._wrapped
        return tok.convert_ids_to_tokens(ids, skip_special_tokens)

    def convert_tokens_to_string(self, tokens: list[str]) -> str:
        return self._wrapped.convert_tokens_to_string(tokens)

    def num_special_tokens_to_add(self, pair: bool = False) -> int:
        return self._wrapped.num_special_tokens_to_add(pair)

    def get_vocab(self) -> dict[str, int]:
        return self._wrapped.get_vocab()

    def get_added_vocab(self) -> dict[str, int]:
        return self._wrapped.get_added_vocab()

    vocab = property(get_vocab)
    added_tokens_encoder = property(get_added_vocab)

    @property
    def vocab_size(self) -> int:
        return self._wrapped.vocab_size

    @property
    def added_tokens_decoder(self) -> dict[int, AddedToken]:
        tokens = self._wrapped.added_tokens_decoder
        return {token_id: AddedToken(**vars(token)) for token_id, token in tokens.items()}

    def __len__(self) -> int:
        return len(self._wrapped)

    def _add_tokens(self, new_tokens: Any, special_tokens: bool = False) -> int:
        before = self._wrapped.added_tokens_decoder
        self._wrapped = self._wrapped.with_tokens(new_tokens, special_tokens)
        after = self._wrapped.added_tokens_decoder
        return sum(token != before.get(token_id) for token_id, token in after.items())

    def save_pretrained(  # type: ignore[override]
        self, save_directory: Any, *, inexact: bool = False, **_: Any
    ) -> tuple[str, ...]:
        """Write files that `AutoTokenizer` loads, with whatever has been assigned."""
        keys = (*_ASSIGNABLE, *self.SPECIAL_TOKENS_ATTRIBUTES, "extra_special_tokens")
        values = {key: getattr(self, key) for key in keys}
        changed = {key: new for key, new in values.items() if new != _setting(self._wrapped, key)}
        return tuple(
            save(runtime_of(self._wrapped).source.replace(changed), save_directory, inexact)
        )

    def __getstate__(self) -> dict[str, Any]:
        """`datasets` hashes this, so it must not record which warnings have been given."""
        return vars(self) | {"deprecation_warnings": {}}

    def _configured(self) -> Tokenizer:
        """The wrapped engine under the settings of this moment; `replace` would load it again."""
        wrapped, tokens = self._wrapped, self.special_tokens_map
        extras, runtime = self.extra_special_tokens, runtime_of(wrapped)
        settings: Any = {**runtime.settings, **{key: getattr(self, key) for key in _ASSIGNABLE}}
        known = settings["special_ids"]
        new = {
            t: wrapped.convert_tokens_to_ids(t) for t in {*tokens.values(), *extras} - known.keys()
        }
        settings.update(special_tokens=tokens, extra_special_tokens=extras, special_ids=known | new)
        started = Started(runtime.engine, settings, runtime.kind)
        return of_runtime(Runtime(runtime.source, started=started), Tokenizer)


@dataclass(frozen=True)
class _Backend:
    """What `transformers` reads of a backend. Without it, it silently falls back on guesses.

    Token classification finds words by the model's prefix, and stop strings need the decoder.
    """

    model: Model
    decoder: _Decoder


@dataclass(frozen=True)
class _Decoder:
    state: bytes

    def __getstate__(self) -> bytes:
        return self.state


@lru_cache(maxsize=2)
def _backend(tok: Tokenizer) -> _Backend:
    spec = load(runtime_of(tok).source).spec
    return _Backend(spec.model, _Decoder(write_decoder(spec)))


class _LazyRows(Sequence[Any]):
    """Offsets, words and tokens cost a second encoding, which few callers need."""

    def __init__(self, result: batch_encoding.BatchEncoding) -> None:
        self._result = result

    def __getitem__(self, index: Any) -> Any:
        return self._result[index]

    def __len__(self) -> int:
        return len(self._result.encodings or ())


class _Result(BatchEncoding):
    @property
    def n_sequences(self) -> int | None:
        return self._encodings[0].n_sequences if self._encodings else None
