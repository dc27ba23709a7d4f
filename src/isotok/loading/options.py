"""Merge class defaults, config files and overrides into what a class's constructor is given."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from isotok.errors import SpecError
from isotok.loading.config import OVERRIDES, Configs, Document
from isotok.loading.keys import ROLES
from isotok.loading.tokens import Stated, content, identity, is_token
from isotok.source import files
from isotok.spec.read import TokenizerFile

EXTRAS = "extra_special_tokens"
OLD_EXTRAS = "additional_special_tokens"
OTHER_ROLES = "model_specific_special_tokens"


@dataclass(frozen=True)
class Options:
    configs: Configs
    overrides: Document
    values: Document
    roles: dict[str, Stated]  # only those that are set, in the order in which they are added
    listed: list[Stated]  # the added tokens, in order of their stated ids
    stated_ids: list[int]

    def __getitem__(self, key: str) -> Any:
        return self.values.get(key)

    @property
    def as_written(self) -> bool:
        return self.configs.source.as_written

    def token(self, role: str) -> str:
        """The content of a token that the class cannot do without."""
        if role not in self.roles:
            raise self.refusal(role, "found null, but this tokenizer class needs a token here")
        return content(self.roles[role])

    def refusal(self, key: str, problem: str) -> SpecError:
        file = OVERRIDES if key in self.overrides else self.configs.source.path(files.CONFIG)
        return SpecError(file, f"/{key}", problem)


def gather(
    configs: Configs, file: TokenizerFile | None, defaults: Mapping[str, Any], overrides: Document
) -> Options:
    stated = dict(configs.tokenizer)
    if files.TOKENIZER in configs.source.files:
        for key in ("add_bos_token", "add_eos_token"):  # its post-processor has settled these
            stated.pop(key, None)
    if templates := configs.chat_templates:
        stated["chat_template"] = templates["default"] if [*templates] == ["default"] else templates
    stated |= overrides
    if OLD_EXTRAS in stated and not stated.get(EXTRAS):
        stated[EXTRAS] = stated.pop(OLD_EXTRAS)
    _set_other_roles_apart(stated)

    if "added_tokens_decoder" in stated:
        by_id = {int(key): token for key, token in stated["added_tokens_decoder"].items()}
    else:
        _apply_special_tokens_map(stated, configs.special_tokens, overrides)
        by_id = _from_added_tokens_file(configs, stated)
        in_file = file.stated_added_tokens if file else ()
        by_id |= {token.id: token.stated() for token in in_file}

    by_content = {content(token): token for token in by_id.values()}
    for role in ROLES:
        if stated.get(role) is not None:
            stated[role] = by_content.get(content(stated[role]), stated[role])
    values = (_stored_defaults(file) if file else {}) | dict(defaults) | stated
    listed = [by_id[token_id] for token_id in sorted(by_id)]
    return Options(configs, overrides, values, _roles(values), listed, sorted(by_id))


def _is_other_role(key: str, value: object) -> bool:
    return key.endswith("_token") and key not in ROLES and is_token(value)


def _set_other_roles_apart(stated: Document) -> None:
    """Roles given as plain strings are added after those given as objects."""
    keys = [key for key, value in stated.items() if _is_other_role(key, value)]
    roles = {key: stated.pop(key) for key in keys if isinstance(stated[key], str)}
    if isinstance(stated.get(EXTRAS), dict):
        roles |= stated.pop(EXTRAS)
    if roles:
        stated[OTHER_ROLES] = roles


def _apply_special_tokens_map(stated: Document, tokens: Document, overrides: Document) -> None:
    for key, value in tokens.items():
        if overrides.get(key):
            continue
        if key == EXTRAS and isinstance(value, dict):
            stated.pop(EXTRAS, None)
            stated[OTHER_ROLES] = (stated.get(OTHER_ROLES) or {}) | value
        elif key == EXTRAS and isinstance(value, list):
            earlier = stated.get(EXTRAS) or []
            stated[key] = earlier + _new_among(value, earlier)
        else:
            stated[key] = value


def _new_among(tokens: list[Stated], earlier: list[Stated]) -> list[Stated]:
    seen = {token for token in earlier if isinstance(token, str)}
    return [token for key, token in {identity(t): t for t in tokens}.items() if key not in seen]


def _from_added_tokens_file(configs: Configs, stated: Document) -> dict[int, Stated]:
    """`transformers` has not yet read the config's token objects here, so those do not count."""
    unread = {
        id(token) for token in _named(configs.tokenizer, OLD_EXTRAS) if isinstance(token, dict)
    }
    special = {content(token) for token in _named(stated) if id(token) not in unread}
    return {
        token_id: {"content": text, "normalized": text not in special, "special": text in special}
        for text, token_id in configs.added_tokens.items()
    }


def _named(document: Document, *more_lists: str) -> list[Stated]:
    extras = [token for key in (EXTRAS, *more_lists) for token in document.get(key) or ()]
    return [document[role] for role in ROLES if document.get(role)] + extras


def _stored_defaults(file: TokenizerFile) -> Document:
    """Stored truncation and padding never apply, but they do supply three defaults."""
    defaults = {}
    if file.truncation:
        defaults["truncation_side"] = file.truncation.get("direction", "Right").lower()
    if file.padding:
        defaults["padding_side"] = file.padding["direction"].lower()
        defaults["pad_token"] = file.padding["pad_token"]
    return defaults


def _roles(values: Document) -> dict[str, Stated]:
    roles = {role: values.get(role) for role in ROLES}
    roles |= {key: value for key, value in values.items() if _is_other_role(key, value)}
    roles |= values.get(OTHER_ROLES) or {}
    return {role: token for role, token in roles.items() if token is not None}
