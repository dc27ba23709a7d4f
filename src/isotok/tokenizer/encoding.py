"""The methods of a Tokenizer that turn text into ids."""

from __future__ import annotations

from isotok.request import LITERAL, MATCH, SPLIT
from isotok.tokenizer.vocabulary import Vocabulary

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any

    import numpy as np
    from numpy.typing import NDArray

    from isotok.calls.batch_encoding import BatchEncoding
    from isotok.engine import Engine
    from isotok.loading.settings import Settings

_IN_ORDER = ("padding", "truncation", "max_length", "stride", "padding_side", "return_tensors")


class Encoding(Vocabulary):
    _encode: Callable[[Any, bool, int], list[int]]
    _plain_type: type | None  # `str`, unless each text must be looked at before the engine gets it
    _default_specials: int

    def _adopt(self, engine: Engine, settings: Settings) -> None:
        super()._adopt(engine, settings)
        vars(self).update(
            _encode=engine.encode,
            _plain_type=None if settings["infilling_marker"] else str,
            _default_specials=SPLIT if settings["split_special_tokens"] else MATCH,
        )

    def __call__(
        self,
        text: str | Sequence[Any] | None = None,
        text_pair: str | Sequence[Any] | None = None,
        text_target: str | Sequence[Any] | None = None,
        text_pair_target: str | Sequence[Any] | None = None,
        add_special_tokens: bool = True,
        padding: bool | str = False,
        truncation: bool | str | None = None,
        max_length: int | None = None,
        stride: int = 0,
        is_split_into_words: bool = False,
        pad_to_multiple_of: int | None = None,
        padding_side: str | None = None,
        return_tensors: str | None = None,
        return_token_type_ids: bool | None = None,
        return_attention_mask: bool | None = None,
        return_overflowing_tokens: bool = False,
        return_special_tokens_mask: bool = False,
        return_offsets_mapping: bool = False,
        return_length: bool = False,
        verbose: bool = True,
        tokenizer_kwargs: Mapping[str, Any] | None = None,
        *,
        max_target_length: int | None = None,
        split_special_tokens: bool | None = None,
        literal: bool = False,
        seed: int | None = None,
    ) -> BatchEncoding:
        """Encode a text, a pair or a batch, as `transformers` does.

        With `literal`, no text gives a special id. `seed` makes BPE dropout repeatable.
        """
        if tokenizer_kwargs:
            return Encoding.__call__(**{**locals(), "tokenizer_kwargs": None, **tokenizer_kwargs})
        from isotok.calls import arguments, encode

        request = arguments.lengths(
            self, padding, truncation, max_length, pad_to_multiple_of, padding_side, verbose
        )
        request.columns = arguments.columns(
            self._settings["model_input_names"],
            token_type_ids=return_token_type_ids,
            attention_mask=return_attention_mask,
            special_tokens_mask=return_special_tokens_mask,
            offset_mapping=return_offsets_mapping,
        )
        request.add_special_tokens = bool(add_special_tokens)
        request.specials = self._specials(literal, split_special_tokens)
        request.split_into_words = bool(is_split_into_words)
        request.overflow = bool(return_overflowing_tokens)
        request.stride = arguments.natural("stride", stride)
        request.seed = arguments.seed(seed)
        if text_target is None:
            return encode.encode(self, text, text_pair, request, return_tensors, return_length)
        target_request = arguments.for_target(request, max_target_length)
        targets = encode.encode(
            self._variant("target"),
            text_target,
            text_pair_target,
            target_request,
            return_tensors,
            return_length,
        )
        if text is None:
            return targets
        inputs = encode.encode(self, text, text_pair, request, return_tensors, return_length)
        inputs["labels"] = targets["input_ids"]
        return inputs

    def encode(
        self,
        text: str | Sequence[Any],
        text_pair: str | Sequence[Any] | None = None,
        add_special_tokens: bool = True,
        *more: Any,
        literal: bool = False,
        **options: Any,
    ) -> list[int]:
        """The "input_ids" of `tok(text, text_pair, ...)`, which documents `options`.

        `more` are padding, truncation, max_length, stride, padding_side and return_tensors.
        """
        if type(text) is self._plain_type and text_pair is None and not (options or more):
            # On a short text, a local name and not calling `bool` save a measurable share.
            encode = self._encode
            template = True if add_special_tokens else False  # noqa: SIM210
            return encode(text, template, LITERAL if literal else self._default_specials)
        if len(more) > len(_IN_ORDER):
            raise TypeError(f"encode takes at most {len(_IN_ORDER) + 3} arguments by position")
        options = dict(**dict(zip(_IN_ORDER, more, strict=False)), **options)
        options.setdefault("return_attention_mask", False)
        options.setdefault("return_token_type_ids", False)
        ids: list[int] = self(
            text, text_pair, add_special_tokens=add_special_tokens, literal=literal, **options
        )["input_ids"]
        return ids

    def tokenize(
        self, text: str, pair: str | None = None, add_special_tokens: bool = False, **options: Any
    ) -> list[str]:
        """The strings of the tokens. `options` are those of `tok(...)`, but for lengths."""
        from isotok.calls import infilling

        if any(map(options.get, ("truncation", "max_length", "padding"))):
            raise ValueError("tokenize neither truncates nor pads; use tok(text, ...).tokens()")
        tok = self
        if infilling.applies(self, text, pair, options.get("literal", False)):
            tok, text, pair = infilling.rearranged(self, text, framed=False)
        return tok(text, pair, add_special_tokens=add_special_tokens, **options).tokens()

    def encode_flat(
        self, texts: Any, add_special_tokens: bool = True, *, literal: bool = False
    ) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
        """`(ids, bounds)`, where text `i` is `ids[bounds[i]:bounds[i + 1]]`.

        `texts` holds `str` or UTF-8 `bytes` items, or is an Arrow string array.
        """
        if isinstance(texts, str | bytes):
            raise TypeError("encode_flat takes many texts; put this one in a list, or use encode")
        specials = self._specials(literal)
        return self._engine.encode_flat(_listed(texts), bool(add_special_tokens), specials)

    def count(
        self,
        text_or_texts: Any,
        add_special_tokens: bool = True,
        *,
        limit: int | None = None,
        literal: bool = False,
    ) -> Any:
        """The number of ids of a text, or a list of them for many. Counting stops at `limit`."""
        if limit is not None:
            from isotok.calls import arguments

            limit = arguments.natural("limit", limit)
        single = isinstance(text_or_texts, str | bytes)
        if self._plain_type is None and isinstance(text_or_texts, str):
            return len(
                self.encode(text_or_texts, None, add_special_tokens, literal=literal)[:limit]
            )
        texts = [text_or_texts] if single else _listed(text_or_texts)
        counts = self._engine.count(texts, bool(add_special_tokens), self._specials(literal), limit)
        return counts[0] if single else counts

    def pad(
        self,
        encoded_inputs: Mapping[str, Any] | Sequence[Mapping[str, Any]],
        padding: bool | str = True,
        max_length: int | None = None,
        pad_to_multiple_of: int | None = None,
        padding_side: str | None = None,
        return_attention_mask: bool | None = None,
        return_tensors: str | None = None,
        verbose: bool = True,
    ) -> BatchEncoding:
        """Pad what is already encoded: one example, a list of them, or a mapping of columns."""
        from isotok.calls import arguments, pad

        request = arguments.lengths(
            self, padding, False, max_length, pad_to_multiple_of, padding_side, verbose
        )
        names = self._settings["model_input_names"]
        request.columns = arguments.columns(names, attention_mask=return_attention_mask)
        return pad.pad(encoded_inputs, names[0], request, return_tensors)

    def _specials(self, literal: bool, split: bool | None = None) -> int:
        if literal:
            return LITERAL
        return self._default_specials if split is None else SPLIT if split else MATCH

    def _variant(self, name: str) -> Encoding:
        """What encodes a "target" text, or one of the profile's `variants`."""
        raise NotImplementedError


def _listed(texts: Any) -> Any:
    """A list, unless `texts` is Arrow data, which the engines read in place."""
    if type(texts) is list or type(texts).__module__.startswith("pyarrow"):
        return texts
    return list(texts)
