"""The methods of a Tokenizer that answer questions about its tokens and settings."""

from __future__ import annotations

from isotok.errors import check_ids, checked_id, checked_tokens
from isotok.loading.keys import ROLES
from isotok.request import Request

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from isotok.engine import Engine
    from isotok.loading.settings import AddedTokenFields, Settings


class AddedToken:
    """A value of `added_tokens_decoder`."""

    def __init__(self, fields: AddedTokenFields) -> None:
        self.content, self.special = fields["content"], fields["special"]
        self.single_word, self.normalized = fields["single_word"], fields["normalized"]
        self.lstrip, self.rstrip = fields["lstrip"], fields["rstrip"]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AddedToken) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(self.content)

    def __str__(self) -> str:
        return self.content

    def __repr__(self) -> str:
        return f"AddedToken({', '.join(f'{key}={value!r}' for key, value in vars(self).items())})"


class Vocabulary:
    """Attributes that hold a list or a dictionary give a new one each time."""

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

    _engine: Engine
    _settings: Settings
    _tokens_by_id: dict[int, str] | None = None
    _ids_by_token: dict[str, int] | None = None

    def _adopt(self, engine: Engine, settings: Settings) -> None:
        """Plain attributes, since a `__getattr__` would slow every other lookup down."""
        attributes, ids = vars(self), settings["special_ids"]
        for role, token in (dict.fromkeys(ROLES) | settings["special_tokens"]).items():
            if not hasattr(type(self), role):
                attributes[role] = token
                attributes[f"{role}_id"] = None if token is None else ids.get(token)
        attributes.update(
            _engine=engine,
            _settings=settings,
            vocab_size=settings["vocab_size"],
            model_max_length=settings["model_max_length"],
            padding_side=settings["padding_side"],
            truncation_side=settings["truncation_side"],
            split_special_tokens=settings["split_special_tokens"],
            clean_up_tokenization_spaces=settings["clean_up_tokenization_spaces"],
        )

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
        tokens = sorted(self._settings["added_tokens"], key=lambda token: token["id"])
        return {token["id"]: AddedToken(token) for token in tokens}

    def get_added_vocab(self) -> dict[str, int]:
        return {token.content: token_id for token_id, token in self.added_tokens_decoder.items()}

    def get_vocab(self) -> dict[str, int]:
        """Every token with its id, added tokens included."""
        return self._engine.vocab()

    added_tokens_encoder = property(get_added_vocab)
    vocab = property(get_vocab)

    def convert_tokens_to_ids(self, tokens: str | Iterable[str]) -> Any:
        """The id of a token, or a list of ids. An unknown token gives `unk_token_id`."""
        ids = self._ids_by_token
        if ids is None:
            ids = vars(self)["_ids_by_token"] = self._engine.vocab()
        if isinstance(tokens, str):
            return ids.get(tokens, self.unk_token_id)
        return [ids.get(token, self.unk_token_id) for token in checked_tokens(tokens)]

    def convert_ids_to_tokens(
        self, ids: int | Iterable[int], skip_special_tokens: bool = False
    ) -> Any:
        """The string of an id, or a list of strings. An unknown id gives None."""
        ids = ids.tolist() if hasattr(ids, "tolist") else ids
        if isinstance(ids, int):
            return self._token(ids)
        skipped = set(self.all_special_ids) if skip_special_tokens else ()
        listed = list(map(int, ids))
        try:
            return [self._token(token_id) for token_id in listed if token_id not in skipped]
        except OverflowError:
            check_ids(listed)
            raise

    def _token(self, token_id: int) -> str | None:
        tokens = self._tokens_by_id
        if tokens is None:
            tokens = vars(self)["_tokens_by_id"] = self._engine.tokens()
        return tokens.get(checked_id(token_id))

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
        return len(
            self._engine.encode_batch([""], [""] if pair else None, Request())["input_ids"][0]
        )

    @property
    def max_len_single_sentence(self) -> int:
        return self.model_max_length - self.num_special_tokens_to_add(pair=False)

    @property
    def max_len_sentences_pair(self) -> int:
        return self.model_max_length - self.num_special_tokens_to_add(pair=True)
