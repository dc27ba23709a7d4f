"""The Tokenizer. Its methods name their arguments and hand the work to a sibling module.

Those modules are imported on first use, so that a process which only encodes starts fast.
"""

from __future__ import annotations

from isotok.calls import items
from isotok.loading.source import Source
from isotok.request import LITERAL, MATCH, SPLIT
from isotok.tokenizer import engines
from isotok.tokenizer.vocabulary import Vocabulary

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping, Sequence
    from os import PathLike
    from typing import Any, NoReturn, Self

    import numpy as np
    from numpy.typing import NDArray

    from isotok.calls.batch_encoding import BatchEncoding
    from isotok.chunking import Chunk
    from isotok.engine import Engine
    from isotok.loading.settings import Settings
    from isotok.streaming import DecodeStream, TokenDecoder

ENGINES = ("auto", "native", "python")


class Tokenizer(Vocabulary):
    """What `AutoTokenizer` gives, but immutable: a result depends on the call's arguments alone.

    Package code reads `_source`, and makes a Tokenizer of a Source with `_from_source`.
    """

    engine: str
    name_or_path: str

    _source: Source
    _options: tuple[str, int | None]
    _plain_type: type | None  # `str`, unless each text must be looked at before the engine gets it
    _encode: Callable[[Any, bool, int], list[int]]
    _decode: Callable[[Iterable[int], bool], str]
    _default_specials: int
    _unedited: tuple[bool | None, ...]  # values of the clean-up argument that leave text as decoded
    _loaded_decoder: TokenDecoder | None = None
    _loaded_target: Tokenizer | None = None

    def __init__(self, *_: object, **__: object) -> None:
        raise TypeError(
            "use Tokenizer.from_pretrained(name_or_folder) or Tokenizer.from_file(path)"
        )

    @classmethod
    def from_pretrained(
        cls,
        name_or_folder: str | PathLike[str],
        *,
        revision: str | None = None,
        subfolder: str | None = None,
        token: str | bool | None = None,
        cache_dir: str | PathLike[str] | None = None,
        local_files_only: bool = False,
        as_written: bool = False,
        engine: str = "auto",
        threads: int | None = None,
        **overrides: Any,
    ) -> Self:
        """What `AutoTokenizer.from_pretrained` loads; with `as_written`, the file's own pipeline.

        `overrides` are keys of tokenizer_config.json, such as `pad_token` or `padding_side`.
        """
        source = Source.pretrained(
            name_or_folder,
            revision=revision,
            subfolder=subfolder,
            token=token,
            cache_dir=cache_dir,
            local_files_only=local_files_only,
            as_written=as_written,
            overrides=overrides,
        )
        return cls._from_source(source, engine, threads)

    @classmethod
    def from_file(
        cls,
        path: str | PathLike[str],
        *,
        config: str | PathLike[str] | Mapping[str, Any] | None = None,
        engine: str = "auto",
        threads: int | None = None,
    ) -> Self:
        """One file, as written. `config` is a tokenizer_config.json, or its content."""
        return cls._from_source(Source.file(path, config), engine, threads)

    @classmethod
    def _from_source(cls, source: Source, engine: str = "auto", threads: int | None = None) -> Self:
        if engine not in ENGINES:
            raise ValueError(f"engine is {engine!r}; it must be one of {ENGINES}")
        if threads is not None and (not isinstance(threads, int) or threads < 1):
            raise ValueError(f"threads is {threads!r}; it must be a positive integer or None")
        started, kind, settings = engines.start(source, engine, threads)
        if settings["caveats"]:
            import warnings

            warnings.warn(f"{source.name}: {'; '.join(settings['caveats'])}", stacklevel=3)
        self = object.__new__(cls)
        vars(self).update(
            engine=kind, name_or_path=source.name, _source=source, _options=(engine, threads)
        )
        self._configure(started, settings)
        return self

    def _with_settings(self, settings: Settings) -> Self:
        """The same engine, for one call of the `transformers` adapter."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        twin._configure(self._engine, settings)
        return twin

    def _configure(self, started: Engine, settings: Settings) -> None:
        unedited: tuple[bool | None, ...] = (False, None, True)
        if settings["clean_up_applies"]:
            unedited = (False,) if settings["clean_up_tokenization_spaces"] else (False, None)
        if settings["text_fixes"] or settings["prompt_bounds"] or settings["refuses_unknown_ids"]:
            unedited = ()
        self._adopt(started, settings)
        vars(self).update(
            _encode=started.encode,
            _plain_type=None if settings["infilling_marker"] else str,
            _decode=started.decode,
            _default_specials=SPLIT if settings["split_special_tokens"] else MATCH,
            _unedited=unedited,
        )

    def replace(self, **overrides: Any) -> Self:
        """A copy with other config values: `tok.replace(pad_token=tok.eos_token)`."""
        return self._from_source(self._source.replace(overrides), *self._options)

    def with_tokens(self, tokens: str | Iterable[Any], special: bool = False) -> Self:
        """A copy with more added tokens, numbered as `add_tokens` would number them."""
        return self._from_source(self._source.with_tokens(tokens, special), *self._options)

    def save_pretrained(self, save_directory: str | PathLike[str]) -> tuple[str, ...]:
        """Write files that isotok and `transformers` load with the same ids; give their paths."""
        return tuple(self._source.save(save_directory))

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(
            f"cannot change {name}: a Tokenizer is immutable. "
            f"tok.replace({name}=...) and tok.with_tokens([...]) give a changed copy"
        )

    @property
    def add_tokens(self) -> NoReturn:
        raise AttributeError(
            "a Tokenizer is immutable; tok.with_tokens([...], special=...) and "
            "tok.replace(pad_token=...) give a copy with more tokens"
        )

    add_special_tokens = add_tokens

    def __delattr__(self, name: str) -> NoReturn:
        self.__setattr__(name, None)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._from_source, (self._source, *self._options)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __repr__(self) -> str:
        return f"<Tokenizer {self.name_or_path!r}: {len(self)} tokens, {self.engine} engine>"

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
            return Tokenizer.__call__(**{**locals(), "tokenizer_kwargs": None, **tokenizer_kwargs})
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
            self._for_targets(),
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
        *,
        literal: bool = False,
        **options: Any,
    ) -> list[int]:
        """The "input_ids" of `tok(text, text_pair, ...)`, which documents `options`."""
        if type(text) is self._plain_type and text_pair is None and not options:
            # On a short text, a local name and not calling `bool` save a measurable share.
            encode = self._encode
            template = True if add_special_tokens else False  # noqa: SIM210
            return encode(text, template, LITERAL if literal else self._default_specials)
        options.setdefault("return_attention_mask", False)
        options.setdefault("return_token_type_ids", False)
        ids: list[int] = self(
            text, text_pair, add_special_tokens=add_special_tokens, literal=literal, **options
        )["input_ids"]
        return ids

    def tokenize(
        self, text: str, pair: str | None = None, add_special_tokens: bool = False, **options: Any
    ) -> list[str]:
        """The strings of the tokens. `options` are those of `tok(...)`."""
        return self(text, pair, add_special_tokens=add_special_tokens, **options).tokens()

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
        texts = [text_or_texts] if single else _listed(text_or_texts)
        counts = self._engine.count(texts, bool(add_special_tokens), self._specials(literal), limit)
        return counts[0] if single else counts

    def chunk(
        self,
        text: str,
        max_tokens: int,
        overlap: int = 0,
        prompt: str = "",
        *,
        literal: bool = False,
    ) -> list[Chunk]:
        """Cut `text` into pieces of at most `max_tokens` ids, prompt and special tokens included.

        Only whitespace is left out. Neighbours share up to `overlap` tokens.
        """
        from isotok import chunking

        return chunking.chunk(self, text, max_tokens, overlap, prompt, literal)

    def _for_targets(self) -> Tokenizer:
        """A translation model's template names the language, which differs for the target."""
        overrides = self._settings["target_overrides"]
        if overrides and self._loaded_target is None:
            vars(self)["_loaded_target"] = self.replace(**overrides)
        return self._loaded_target or self

    def _specials(self, literal: bool, split: bool | None = None) -> int:
        if literal:
            return LITERAL
        return self._default_specials if split is None else SPLIT if split else MATCH

    def apply_chat_template(
        self,
        conversation: Any,
        tools: Sequence[Any] | None = None,
        documents: Sequence[Mapping[str, str]] | None = None,
        chat_template: str | None = None,
        add_generation_prompt: bool = False,
        continue_final_message: bool | str = False,
        tokenize: bool = True,
        sanitize_control_tokens: bool | None = None,
        padding: bool | str = False,
        truncation: bool | str = False,
        max_length: int | None = None,
        return_tensors: str | None = None,
        return_dict: bool = True,
        return_assistant_tokens_mask: bool = False,
        tokenizer_kwargs: Mapping[str, Any] | None = None,
        *,
        literal: bool = False,
        **variables: Any,
    ) -> Any:
        """Render a conversation, or a list of them, and encode it. `variables` go to the template.

        With `literal`, only the template can write a control token; messages are plain text.
        """
        from isotok import chat

        options = dict(tokenizer_kwargs or {})
        if sanitize_control_tokens is None:
            sanitize_control_tokens = tokenize and self._settings["sanitize_control_tokens"]
        literal = bool(options.pop("literal", False) or literal or sanitize_control_tokens)
        if literal and not tokenize:
            raise ValueError("literal=True needs tokenize=True: a text cannot say what is literal")
        if return_assistant_tokens_mask and (
            continue_final_message or not (tokenize and return_dict)
        ):
            raise ValueError(
                "return_assistant_tokens_mask=True needs tokenize=True and return_dict=True, "
                "and no continue_final_message"
            )
        template = self.get_chat_template(chat_template, tools)
        variables.update(
            tools=tools, documents=documents, add_generation_prompt=add_generation_prompt
        )
        chats = chat.Chats(self, conversation, template, variables, continue_final_message, literal)
        if not tokenize:
            return chats.texts()
        result = chats.encode(
            return_assistant_tokens_mask,
            padding=padding,
            truncation=truncation,
            max_length=max_length,
            return_tensors=return_tensors,
            **options,
        )
        return result if return_dict else result["input_ids"]

    def get_chat_template(
        self, chat_template: str | None = None, tools: Sequence[Any] | None = None
    ) -> str:
        """The template that `apply_chat_template` uses for these arguments."""
        from isotok import chat

        return chat.choose_template(self.chat_template, chat_template, tools is not None)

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
            decode = self._decode
            try:
                return decode(token_ids, True if skip_special_tokens else False)  # noqa: SIM210
            except (TypeError, OverflowError):
                items.check_ids(token_ids)
                raise
        from isotok.calls import decode as decoding

        return decoding.decode(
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
        return self._token_decoder().text_of(items.checked_tokens(tokens))

    def _token_decoder(self) -> TokenDecoder:
        decoder = self._loaded_decoder
        if decoder is None:
            from isotok.streaming import TokenDecoder

            decoder = vars(self)["_loaded_decoder"] = TokenDecoder(self._source.load()[0])
        return decoder


def _listed(texts: Any) -> Any:
    """A list, unless `texts` is Arrow data, which the engines read in place."""
    if type(texts) is list or type(texts).__module__.startswith("pyarrow"):
        return texts
    return list(texts)
