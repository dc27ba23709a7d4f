"""The Tokenizer: how one is made and copied, and the features on top of its calls.

Its other methods are in `vocabulary`, `encoding` and `decoding`. All of them import what does the
work on first use, so that a process which only encodes starts fast.
"""

from __future__ import annotations

from isotok.source import Source
from isotok.tokenizer import engines
from isotok.tokenizer.decoding import Decoding
from isotok.tokenizer.encoding import Encoding

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence
    from os import PathLike
    from typing import Any, NoReturn, Self

    from isotok.chunking import Chunk
    from isotok.loading.settings import Settings

ENGINES = ("auto", "native", "python")


class Tokenizer(Encoding, Decoding):
    """What `AutoTokenizer` gives, but immutable: a result depends on the call's arguments alone.

    Package code reads `_source`, and makes a Tokenizer of a Source with `_from_source`.
    """

    engine: str
    name_or_path: str

    _source: Source
    _options: tuple[str, int | None]  # the arguments `engine` and `threads`
    _variants: dict[str, Tokenizer]  # each is loaded on first use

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
            force_download=force_download,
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
            engine=kind,
            name_or_path=source.name,
            _source=source,
            _options=(engine, threads),
            _variants={},
        )
        self._adopt(started, settings)
        return self

    def replace(self, **overrides: Any) -> Self:
        """A copy with other config values: `tok.replace(pad_token=tok.eos_token)`."""
        return self._from_source(self._source.replace(overrides), *self._options)

    def with_tokens(self, tokens: str | Iterable[Any], special: bool = False) -> Self:
        """A copy with more added tokens, numbered as `add_tokens` would number them."""
        return self._from_source(self._source.with_tokens(tokens, special), *self._options)

    def _with_settings(self, settings: Settings) -> Self:
        """The same engine, for one call of the `transformers` adapter."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        twin._adopt(self._engine, settings)
        return twin

    def _variant(self, name: str) -> Tokenizer:
        """A translation model's template names the language, which differs for the target."""
        overrides = self._settings["target_overrides"]
        if name == "target" and not overrides:
            return self
        if name not in self._variants:
            old = self._source
            source = old.replace(overrides) if name == "target" else old.variant(name)
            self._variants[name] = self._from_source(source, *self._options)
        return self._variants[name]

    def save_pretrained(
        self, save_directory: str | PathLike[str], *, inexact: bool = False
    ) -> tuple[str, ...]:
        """Write files that isotok and `transformers` load with the same ids; give their paths.

        `inexact` also writes a tokenizer whose ids no tokenizer.json can give in every case.
        """
        from isotok.loading.save import save

        return tuple(save(self._source, save_directory, inexact))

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
