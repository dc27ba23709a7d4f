"""Read and check the small files beside the vocabulary, and the caller's overrides."""

import json
from dataclasses import dataclass
from typing import Any, TypeAlias

from isotok.errors import SpecError
from isotok.source import Source, files
from isotok.source.plain import model_keys
from isotok.spec import schema
from isotok.spec.documents import parse_json
from isotok.spec.problems import below, shown

Document: TypeAlias = dict[str, Any]

SCHEMA = "tokenizer_config"
OVERRIDES = "overrides"  # stands for the file's name in messages
# These choose the class, and `transformers` reads them from the file alone.
_FILE_ONLY = {"tokenizer_class", "auto_map"}
_SIMPLE = ("switch", "pipeline_switch", "pipeline_name")  # an override replaces these outright
# Arguments that people pass to `from_pretrained`, and that `transformers` passes over.
_MISPLACED = {
    "it belongs to a call, as in tok(text, ...)": (
        *("padding", "truncation", "max_length", "return_tensors", "add_special_tokens"),
    ),
    "it belongs to the model": ("device", "device_map", "dtype", "torch_dtype"),
    "pass token=": ("use_auth_token",),
    "set HTTPS_PROXY": ("proxies",),
    "it does nothing, so leave it out": ("resume_download", "from_slow"),
}


@dataclass(frozen=True)
class Configs:
    """Each document is empty where there is no such file, or where it has no say."""

    source: Source
    tokenizer: Document
    model: Document
    special_tokens: Document
    added_tokens: dict[str, int]
    chat_templates: dict[str, str]


def read_configs(source: Source) -> Configs:
    """A value that the caller sets anew may be wrong in the file, as may a file with no say."""
    overridden = {key for edit in source.edits for key in json.loads(edit).get("overrides", ())}
    replaced = overridden and overridden & keys_of_kind(*_SIMPLE)
    stated = {k: v for k, v in _parsed(source, files.CONFIG).items() if k not in replaced}
    lists_tokens = "added_tokens_decoder" in stated
    return Configs(
        source,
        tokenizer=_checked(stated, source.path(files.CONFIG), source),
        model=model_keys(_parsed(source, files.MODEL_CONFIG)),
        special_tokens={} if lists_tokens else _special_tokens(source),
        added_tokens={} if lists_tokens else _added_tokens(source),
        chat_templates=_chat_templates(source),
    )


def check_overrides(overrides: Document, configs: Configs) -> None:
    """An override is a key that the schema names, or one that the model's own config has."""
    known = {*schema.load(SCHEMA)["properties"], *configs.tokenizer, *configs.special_tokens}
    known -= _FILE_ONLY
    for key in overrides.keys() - known:
        from difflib import get_close_matches

        if key in _FILE_ONLY:
            hint = "; edit the config, or pass as_written=True to run the file's own pipeline"
        elif advice := next((text for text, keys in _MISPLACED.items() if key in keys), None):
            hint = f"; {advice}"
        elif close := get_close_matches(key, known, n=1, cutoff=0.8):
            hint = f"; did you mean {close[0]!r}?"
        elif key.endswith("_token"):
            hint = f"; a new role is given as extra_special_tokens={{{key!r}: ...}}"
        else:
            hint = f"; overrides are keys of {files.CONFIG}"
        raise TypeError(f"unexpected keyword argument {key!r}{hint}")
    schema.check(overrides, SCHEMA, OVERRIDES)


def is_override(name: str) -> bool:
    """Whether `replace` takes it for any tokenizer."""
    key = name.removesuffix("_id") if name.endswith("_token_id") else name
    return key in schema.load(SCHEMA)["properties"] and key not in _FILE_ONLY


def keys_of_kind(*definitions: str) -> set[str]:
    """The config keys that the schema describes by one of these `$defs`."""
    references = [f"#/$defs/{name}" for name in definitions]
    rules = schema.load(SCHEMA)["properties"]
    return {key for key, rule in rules.items() if rule.get("$ref") in references}


def _parsed(source: Source, file: str) -> Document:
    if file not in source.files:
        return {}
    document = parse_json(source.files[file], source.path(file))
    if not isinstance(document, dict):
        raise SpecError(source.path(file), "", f"found {shown(document)}; expected a JSON object")
    return document


def _checked(document: Document, path: str, source: Source) -> Document:
    if source.as_written:  # these keys have `transformers` run something other than the file
        replacing = keys_of_kind("unimplemented")
        document = {key: value for key, value in document.items() if key not in replacing}
    listed = document.get("added_tokens_decoder")
    if isinstance(listed, dict):
        schema.check(document | {"added_tokens_decoder": _one_of_each_shape(listed)}, SCHEMA, path)
    else:
        schema.check(document, SCHEMA, path)
    return document


def _one_of_each_shape(tokens: Document) -> Document:
    """The schema asks only for types here, and would take a second over thousands of tokens."""
    by_shape: dict[object, str] = {}
    for key, token in tokens.items():
        fields = (*token, *map(type, token.values())) if isinstance(token, dict) else None
        by_shape.setdefault((key.isascii() and key.isdigit(), len(key), fields), key)
    return {key: tokens[key] for key in by_shape.values()}


def _special_tokens(source: Source) -> Document:
    """In this file any object with content is a special token, though none says so."""

    def marked(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(marked, value))
        is_token = isinstance(value, dict) and "content" in value
        return value | {"__type": "AddedToken", "special": True} if is_token else value

    document = {key: marked(value) for key, value in _parsed(source, files.SPECIAL_TOKENS).items()}
    return _checked(document, source.path(files.SPECIAL_TOKENS), source)


def _added_tokens(source: Source) -> dict[str, int]:
    document = _parsed(source, files.ADDED_TOKENS)
    for content, token_id in document.items():
        if type(token_id) is not int:
            problem = f"found {shown(token_id)}; expected the token's id"
            raise SpecError(source.path(files.ADDED_TOKENS), below("", content), problem)
    return document


def _chat_templates(source: Source) -> dict[str, str]:
    templates = {}
    for file, data in source.files.items():
        if file.endswith(".jinja"):
            name = file.removeprefix(f"{files.NAMED_TEMPLATES}/").removesuffix(".jinja")
            try:
                text = data.decode("utf-8-sig")
            except UnicodeDecodeError as error:
                problem = f"byte {error.start} is not UTF-8; save the file as UTF-8"
                raise SpecError(source.path(file), "", problem) from None
            text = text.replace("\r\n", "\n").replace("\r", "\n")
            templates["default" if file == files.CHAT_TEMPLATE else name] = text
    return templates
