"""The Tokenizer: signatures and docstrings over a runtime."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike

from isotok import hints as t
from isotok.added import AddedToken
from isotok.calls import arguments, decode, encode, nulls, routes
from isotok.calls.batch_encoding import BatchEncoding
from isotok.errors import check_ids, checked_tokens, warn
from isotok.importing import import_lock
from isotok.loading.keys import ROLES
from isotok.runtime import Runtime
from isotok.source import Source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    _Kind = TypeVar("_Kind", bound="Tokenizer")

_IN_ORDER = ("padding", "truncation", "max_length", "stride", "padding_side", "return_tensors")
_ONLY_IDS = {"return_attention_mask": False, "return_token_type_ids": False}
_MUTABLE = "isotok.AutoTokenizer.from_pretrained(...) gives a tokenizer that can be changed"


class Tokenizer:
    """What `AutoTokenizer` gives, but immutable: a result depends on the call's arguments alone.

    Attributes that hold a list or a dictionary give a new one each time.
    """

    engine: str
    name_or_path: str
    bos_token: str | None
    eos_token: str | None
    unk_token: str | None
    sep_token: str | None
    pad_token: str | None
    cls_token: str | None
    mask_token: str | None
    bos_token_id: int | None
    eos_token_id: int | None
    unk_token_id: int | None
    sep_token_id: int | None
    pad_token_id: int | None
    cls_token_id: int | None
    mask_token_id: int | None
    vocab_size: int
    model_max_length: int
    padding_side: str
    truncation_side: str
    split_special_tokens: bool
    clean_up_tokenization_spaces: bool
    pad_token_type_id = 0
    is_fast = True

    _runtime: Runtime
    _settings: t.Settings
    _routes: object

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
        force_download: bool = False,
        as_written: bool = False,
        engine: str = "auto",
        threads: int | None = None,
        **overrides: t.Any,
    ) -> t.Self:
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
            force_download=force_download,
            as_written=as_written,
            overrides=overrides,
        )
        return of_runtime(Runtime(source, engine, threads), cls)

    @classmethod
    def from_file(
        cls,
        path: str | PathLike[str],
        *,
        config: str | PathLike[str] | Mapping[str, t.Any] | None = None,
        engine: str = "auto",
        threads: int | None = None,
    ) -> t.Self:
        """One file, as written. `config` is a tokenizer_config.json, or its content."""
        return of_runtime(Runtime(Source.file(path, config), engine, threads), cls)

    @classmethod
    def from_tiktoken(
        cls, encoding: t.Any, *, engine: str = "auto", threads: int | None = None
    ) -> t.Self:
        """The ids of a `tiktoken.Encoding`, as with `allowed_special="all"`.

        A call with `literal=True` gives those of its `encode_ordinary`.
        """
        with import_lock:
            from isotok.formats.encoding import source_of, special_ids_of

        source = source_of(encoding, special_ids_of(encoding))
        return of_runtime(Runtime(source, engine, threads), cls)

    def replace(self, **overrides: t.Any) -> t.Self:
        """A copy with other config values: `tok.replace(pad_token=tok.eos_token)`."""
        return of_runtime(self._runtime.replace(overrides), type(self))

    def with_tokens(self, tokens: str | Iterable[t.Any], special: bool = False) -> t.Self:
        """A copy with more added tokens, numbered as `add_tokens` would number them."""
        return of_runtime(self._runtime.with_tokens(tokens, special), type(self))

    def save_pretrained(
        self, save_directory: str | PathLike[str], *, inexact: bool = False
    ) -> tuple[str, ...]:
        """Write files that isotok and `transformers` load with the same ids; give their paths.

        `inexact` also writes a tokenizer whose ids no tokenizer.json can give in every case.
        """
        with import_lock:
            from isotok.loading.save import save

        return tuple(save(self._runtime.source, save_directory, inexact))

    @routes.routed(routes.for_call, inputs=2)
    def __call__(
        self,
        text: str | Sequence[t.Any] | None = None,
        text_pair: str | Sequence[t.Any] | None = None,
        text_target: str | Sequence[t.Any] | None = None,
        text_pair_target: str | Sequence[t.Any] | None = None,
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
        tokenizer_kwargs: Mapping[str, t.Any] | None = None,
        *,
        max_target_length: int | None = None,
        split_special_tokens: bool | None = None,
        literal: bool = False,
        seed: int | None = None,
    ) -> BatchEncoding:
        """Encode a text, a pair or a batch, as `transformers` does.

        With `literal`, no text gives a special id. `seed` makes BPE dropout repeatable.
        """
        options = {
            "text_target": text_target,
            "text_pair_target": text_pair_target,
            "add_special_tokens": add_special_tokens,
            "padding": padding,
            "truncation": truncation,
            "max_length": max_length,
            "stride": stride,
            "is_split_into_words": is_split_into_words,
            "pad_to_multiple_of": pad_to_multiple_of,
            "padding_side": padding_side,
            "return_tensors": return_tensors,
            "return_token_type_ids": return_token_type_ids,
            "return_attention_mask": return_attention_mask,
            "return_overflowing_tokens": return_overflowing_tokens,
            "return_special_tokens_mask": return_special_tokens_mask,
            "return_offsets_mapping": return_offsets_mapping,
            "return_length": return_length,
            "verbose": verbose,
            "tokenizer_kwargs": tokenizer_kwargs,
            "max_target_length": max_target_length,
            "split_special_tokens": split_special_tokens,
            "literal": literal,
            "seed": seed,
        }
        return encode.call(self._runtime, text, text_pair, options)

    @routes.routed(routes.for_encode, inputs=1)
    def encode(
        self,
        text: str | Sequence[t.Any],
        text_pair: str | Sequence[t.Any] | None = None,
        add_special_tokens: bool = True,
        *more: t.Any,
        literal: bool = False,
        **options: t.Any,
    ) -> list[int]:
        """The "input_ids" of `tok(text, text_pair, ...)`, which documents `options`.

        `more` are padding, truncation, max_length, stride, padding_side and return_tensors.
        """
        if len(more) > len(_IN_ORDER):
            raise TypeError(f"encode takes at most {len(_IN_ORDER) + 3} arguments by position")
        options = _ONLY_IDS | dict(**dict(zip(_IN_ORDER, more, strict=False)), **options)
        options.update(add_special_tokens=add_special_tokens, literal=literal)
        ids: list[int] = encode.call(self._runtime, text, text_pair, options)["input_ids"]
        return ids

    @routes.routed(routes.for_tokenize, inputs=1)
    def tokenize(
        self, text: str, pair: str | None = None, add_special_tokens: bool = False, **options: t.Any
    ) -> list[str]:
        """The strings of the tokens. `options` are those of `tok(...)`, but for lengths."""
        options["add_special_tokens"] = add_special_tokens
        return encode.tokenize(self._runtime, text, pair, options)

    def encode_flat(
        self, texts: t.Any, add_special_tokens: bool = True, *, literal: bool = False
    ) -> tuple[t.NDArray[t.uint32], t.NDArray[t.int64]]:
        """`(ids, bounds)`, where text `i` is `ids[bounds[i]:bounds[i + 1]]`.

        `texts` holds `str` or UTF-8 `bytes` items, or is an Arrow string array.
        """
        if isinstance(texts, str | bytes):
            raise TypeError("encode_flat takes many texts; put this one in a list, or use encode")
        specials = self._runtime.specials(literal)
        return self._runtime.engine.encode_flat(
            encode.many_texts(texts), bool(add_special_tokens), specials
        )

    def count(
        self,
        text_or_texts: t.Any,
        add_special_tokens: bool = True,
        *,
        limit: int | None = None,
        literal: bool = False,
    ) -> t.Any:
        """The number of ids of a text, or a list of them for many. Counting stops at `limit`.

        A null in a column of Arrow, pandas or Polars gives None.
        """
        if limit is not None:
            limit = arguments.natural("limit", limit)
        single = isinstance(text_or_texts, str | bytes)
        if self._settings["infilling_marker"] and isinstance(text_or_texts, str):
            return len(
                self.encode(text_or_texts, None, add_special_tokens, literal=literal)[:limit]
            )
        texts, missing = ([text_or_texts], None) if single else nulls.set_aside(text_or_texts)
        texts = encode.many_texts(texts)
        specials = self._runtime.specials(literal)
        counts = self._runtime.engine.count(texts, bool(add_special_tokens), specials, limit)
        if missing:
            return nulls.put_back(counts, missing)
        return counts[0] if single else counts

    def pad(
        self,
        encoded_inputs: Mapping[str, t.Any] | Sequence[Mapping[str, t.Any]],
        padding: bool | str = True,
        max_length: int | None = None,
        pad_to_multiple_of: int | None = None,
        padding_side: str | None = None,
        return_attention_mask: bool | None = None,
        return_tensors: str | None = None,
        verbose: bool = True,
    ) -> BatchEncoding:
        """Pad what is already encoded: one example, a list of them, or a mapping of columns."""
        with import_lock:
            from isotok.calls import pad

        request = arguments.lengths(
            self._runtime, padding, False, max_length, pad_to_multiple_of, padding_side, verbose
        )
        names = self._settings["model_input_names"]
        request.columns = arguments.columns(names, attention_mask=return_attention_mask)
        return pad.pad(encoded_inputs, names[0], request, return_tensors)

    @routes.routed(routes.for_decode, inputs=1)
    def decode(
        self,
        token_ids: t.Any,
        skip_special_tokens: bool = False,
        clean_up_tokenization_spaces: bool | None = None,
        errors: str = "replace",
        *,
        spaces_between_special_tokens: bool = True,
    ) -> t.Any:
        """The text of a sequence of ids, or a list of texts for a sequence of sequences.

        Bytes that are no UTF-8 become U+FFFD; with `errors="strict"` they raise instead.
        `spaces_between_special_tokens` changes nothing, as in `transformers`.
        """
        clean_up = clean_up_tokenization_spaces
        return decode.decode(self._runtime, token_ids, skip_special_tokens, clean_up, errors)

    def batch_decode(
        self,
        sequences: t.Any,
        skip_special_tokens: bool = False,
        clean_up_tokenization_spaces: bool | None = None,
        errors: str = "replace",
        *,
        spaces_between_special_tokens: bool = True,
    ) -> list[str]:
        """The text of each sequence of ids."""
        if len(sequences) == 0:
            return []
        texts = self.decode(sequences, skip_special_tokens, clean_up_tokenization_spaces, errors)
        return [texts] if isinstance(texts, str) else texts

    def decode_stream(
        self,
        skip_special_tokens: bool = False,
        clean_up_tokenization_spaces: bool | None = None,
        *,
        prompt: Iterable[int] = (),
        stop: str | Iterable[str] = (),
    ) -> t.DecodeStream:
        """An incremental `decode`: call `step(id)` for each id or list of ids, then `flush()`.

        `prompt` has the ids that came before, whose text is not given again. The text ends before
        the first of the strings in `stop`, and `stopped` then names it. A stop string also sees
        the skipped special tokens that it holds.
        """
        clean_up = clean_up_tokenization_spaces
        return decode.stream(self._runtime, skip_special_tokens, clean_up, prompt, stop)

    def token_bytes(self, token_id: int) -> bytes:
        """The bytes that a token stands for in the middle of a text."""
        return self._runtime.engine.token_bytes(token_id)

    def convert_tokens_to_string(self, tokens: Iterable[str]) -> str:
        """The text that the decoder makes of these token strings."""
        return self._runtime.engine.join(tokens)

    def chunk(
        self,
        text: str,
        max_tokens: int,
        overlap: int = 0,
        prompt: str = "",
        *,
        literal: bool = False,
        structure: str = "text",
        prefix_headings: bool = False,
    ) -> list[t.Chunk]:
        """Cut `text` into pieces of at most `max_tokens` ids, prompt and special tokens included.

        Only whitespace is left out. Neighbours share up to `overlap` tokens. With a `structure` of
        "markdown", "rst" or "code", the blocks and definitions that fit stay whole. "html" and
        "notebook" are turned into Markdown first. `prefix_headings` encodes the headings that a
        chunk is under before its text, within the budget.
        """
        with import_lock:
            from isotok import chunking

        return chunking.chunk(
            self._runtime, text, max_tokens, overlap, prompt, literal, structure, prefix_headings
        )

    def apply_chat_template(
        self,
        conversation: t.Any,
        tools: Sequence[t.Any] | None = None,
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
        tokenizer_kwargs: Mapping[str, t.Any] | None = None,
        *,
        literal: bool = False,
        **variables: t.Any,
    ) -> t.Any:
        """Render a conversation, or a list of them, and encode it. `variables` go to the template.

        With `literal`, only the template can write a control token; messages are plain text.
        """
        with import_lock:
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
        chats = chat.Chats(
            self._runtime,
            self.special_tokens_map,
            conversation,
            template,
            variables,
            continue_final_message,
            literal,
        )
        if not tokenize:
            return chats.texts()
        options = dict(
            padding=padding,
            truncation=truncation,
            max_length=max_length,
            return_tensors=return_tensors,
            **options,
        )
        if return_dict:
            return chats.encode(return_assistant_tokens_mask, **options)
        return chats.ids(**options)

    def get_chat_template(
        self, chat_template: str | None = None, tools: Sequence[t.Any] | None = None
    ) -> str:
        """The template that `apply_chat_template` uses for these arguments."""
        with import_lock:
            from isotok import chat

        return chat.choose_template(self.chat_template, chat_template, tools is not None)

    def __len__(self) -> int:
        return self._settings["length"]

    def __bool__(self) -> bool:
        return True

    @property
    def model_input_names(self) -> list[str]:
        return list(self._settings["model_input_names"])

    @property
    def chat_template(self) -> str | dict[str, str] | None:
        template = self._settings["chat_template"]
        return dict(template) if isinstance(template, dict) else template

    @property
    def special_tokens_map(self) -> dict[str, str]:
        tokens = self._settings["special_tokens"]
        return {role: tokens[role] for role in (*ROLES, *tokens) if role in tokens}

    @property
    def extra_special_tokens(self) -> list[str]:
        return list(self._settings["extra_special_tokens"])

    @property
    def extra_special_tokens_ids(self) -> list[int | None]:
        return [self._settings["special_ids"].get(token) for token in self.extra_special_tokens]

    @property
    def all_special_tokens(self) -> list[str]:
        return list(dict.fromkeys([*self.special_tokens_map.values(), *self.extra_special_tokens]))

    @property
    def all_special_ids(self) -> list[int | None]:
        return [self._settings["special_ids"].get(token) for token in self.all_special_tokens]

    @property
    def added_tokens_decoder(self) -> dict[int, AddedToken]:
        unflagged = set(self._settings["unflagged_tokens"])
        return {
            each["id"]: AddedToken(
                {**each, "special": False} if each["content"] in unflagged else each
            )
            for each in self._settings["added_tokens"]
        }

    def get_added_vocab(self) -> dict[str, int]:
        return {token.content: token_id for token_id, token in self.added_tokens_decoder.items()}

    def get_vocab(self) -> dict[str, int]:
        """Every token with its id, added tokens included."""
        return self._runtime.engine.vocab()

    added_tokens_encoder = property(get_added_vocab)
    vocab = property(get_vocab)

    def convert_tokens_to_ids(self, tokens: str | Iterable[str]) -> t.Any:
        """The id of a token, or a list of ids. An unknown token gives `unk_token_id`."""
        find, unk = self._runtime.engine.token_id, self.unk_token_id
        listed = [tokens] if isinstance(tokens, str) else checked_tokens(tokens)
        ids = [unk if token_id is None else token_id for token_id in map(find, listed)]
        return ids[0] if isinstance(tokens, str) else ids

    def convert_ids_to_tokens(
        self, ids: int | Iterable[int], skip_special_tokens: bool = False
    ) -> t.Any:
        """The string of an id, or a list of strings. An unknown id gives None."""
        token = self._runtime.engine.token
        ids = ids.tolist() if hasattr(ids, "tolist") else ids
        if isinstance(ids, int):
            return token(ids)
        skipped = set(self.all_special_ids) if skip_special_tokens else ()
        listed = list(map(int, ids))
        try:
            return [token(token_id) for token_id in listed if token_id not in skipped]
        except OverflowError:
            check_ids(listed)
            raise

    def get_special_tokens_mask(
        self,
        token_ids_0: Iterable[int],
        token_ids_1: None = None,
        already_has_special_tokens: bool = False,
    ) -> list[int]:
        """1 for each id that is in `all_special_ids`, 0 for the others."""
        if token_ids_1 is not None or not already_has_special_tokens:
            raise ValueError(
                "give one sequence and already_has_special_tokens=True, "
                "or encode the text with return_special_tokens_mask=True"
            )
        special = set(self.all_special_ids)
        return [int(int(token_id) in special) for token_id in token_ids_0]

    def num_special_tokens_to_add(self, pair: bool = False) -> int:
        """How many tokens the template adds to one text, or to a pair."""
        return self._runtime.template_length(pair)

    @property
    def max_len_single_sentence(self) -> int:
        return self.model_max_length - self.num_special_tokens_to_add(pair=False)

    @property
    def max_len_sentences_pair(self) -> int:
        return self.model_max_length - self.num_special_tokens_to_add(pair=True)

    def __setattr__(self, name: str, value: object) -> t.NoReturn:
        with import_lock:
            from isotok.loading.config import is_override

        advice = f"tok.replace({name}=...) and " if is_override(name) else ""
        raise AttributeError(
            f"cannot change {name}: a Tokenizer is immutable. {advice}tok.with_tokens([...]) "
            f"{'give' if advice else 'gives'} a changed copy, and {_MUTABLE}"
        )

    @property
    def add_tokens(self) -> t.NoReturn:
        raise AttributeError(
            "a Tokenizer is immutable; tok.with_tokens([...], special=...) and "
            f"tok.replace(pad_token=...) give a copy with more tokens, and {_MUTABLE}"
        )

    add_special_tokens = add_tokens

    def __delattr__(self, name: str) -> t.NoReturn:
        self.__setattr__(name, None)

    def __reduce__(self) -> tuple[t.Any, ...]:
        runtime = self._runtime
        return from_source, (runtime.source, runtime.choice, runtime.threads, type(self))

    def __copy__(self) -> t.Self:
        return self

    def __deepcopy__(self, memo: object) -> t.Self:
        return self

    def __repr__(self) -> str:
        return f"<Tokenizer {self.name_or_path!r}: {len(self)} tokens, {self.engine} engine>"


def from_source(
    source: Source,
    engine: str = "auto",
    threads: int | None = None,
    kind: type[Tokenizer] = Tokenizer,
) -> Tokenizer:
    return of_runtime(Runtime(source, engine, threads), kind)


def runtime_of(tok: Tokenizer) -> Runtime:
    """For the features that stand on a Tokenizer."""
    return tok._runtime


def of_runtime(runtime: Runtime, kind: type[_Kind]) -> _Kind:
    """All are plain attributes, since a `__getattr__` would slow every other lookup down."""
    settings = runtime.settings
    if settings["caveats"]:
        warn(f"{runtime.source.name}: {'; '.join(settings['caveats'])}")
    attributes = {
        "_runtime": runtime,
        "_settings": settings,
        "_routes": routes.new_routes(runtime),
        "engine": runtime.kind,
        "name_or_path": runtime.source.name,
        "vocab_size": settings["vocab_size"],
        "model_max_length": settings["model_max_length"],
        "padding_side": settings["padding_side"],
        "truncation_side": settings["truncation_side"],
        "split_special_tokens": settings["split_special_tokens"],
        "clean_up_tokenization_spaces": settings["clean_up_tokenization_spaces"],
    }
    for role in (*ROLES, *settings["special_tokens"]):
        if not hasattr(kind, role):
            attributes[role], attributes[f"{role}_id"] = runtime.role(role)
    tok = object.__new__(kind)
    for name, value in attributes.items():
        object.__setattr__(tok, name, value)
    return tok
