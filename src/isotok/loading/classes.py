"""Which class `AutoTokenizer` chooses for a model."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from isotok.loading.config import OVERRIDES, Configs
from isotok.loading.registry import is_generic_name, registry
from isotok.source import files
from isotok.source.plain import model_keys

GENERIC = "TokenizersBackend"  # the class that runs the file


class Choice(NamedTuple):
    """A class, and the place that decided on it."""

    name: str
    file: str = files.CONFIG
    pointer: str = "/tokenizer_class"
    remote: bool = False  # it is code in the model's repository


def choose_class(configs: Configs, overrides: Mapping[str, Any] = {}) -> Choice:
    if (asked := overrides.get("tokenizer_type")) is not None:
        return _of_type(asked)
    if (given := overrides.get("config")) is not None:
        if not isinstance(given, dict):
            raise TypeError(f"config is {given!r}; it must be a model's config, or a mapping")
        configs = replace(configs, model=model_keys(given))
    stated_type = configs.model.get("model_type")
    has_config_class = stated_type in registry()["model_types"]
    model_type = registry()["model_types"].get(stated_type, stated_type)
    registered = (registry()["registered"].get(model_type) or "").removesuffix("Fast")
    by_type = Choice(_resolved(registered), files.MODEL_CONFIG, "/model_type")

    file = files.CONFIG if configs.tokenizer.get("tokenizer_class") else files.MODEL_CONFIG
    declared = configs.tokenizer.get("tokenizer_class") or configs.model.get("tokenizer_class", "")
    declared = declared.removesuffix("Fast")
    by_name = Choice(_resolved(declared), file)
    usual = by_type if has_config_class and not declared else by_name
    if stated_type == "encoder-decoder" and not declared:
        inner = registry()["registered"].get(configs.model.get("encoder", {}).get("model_type"))
        usual = Choice(_resolved(inner or ""), files.MODEL_CONFIG, "/encoder/model_type")

    distrusted = registry()["distrusted_types"]
    if remote_class := _remote_class(configs):
        is_known = file == files.CONFIG and declared in registry()["classes"]
        has_local_code = is_known or (has_config_class and registered) or model_type in distrusted
        if has_local_code and not overrides.get("trust_remote_code"):
            return usual
        return Choice(remote_class, pointer="/auto_map", remote=True)

    is_named_anew = has_config_class and given is None
    name = configs.source.repository if is_named_anew else configs.model.get("_name_or_path", "")
    if name and is_generic_name(name):
        return Choice(GENERIC)
    is_distrusted = model_type in distrusted or configs.model.get("model_name") in distrusted
    if declared == "LlamaTokenizer" and not is_distrusted and _mentions_byte_level(configs):
        return Choice(GENERIC)
    if declared and registered and declared != registered:
        return by_type if is_distrusted or by_type.name == GENERIC else by_name
    return usual


def _of_type(model_type: object) -> Choice:
    name = isinstance(model_type, str) and registry()["registered"].get(model_type)
    if not name:
        raise ValueError(f"tokenizer_type is {model_type!r}; it must be a model type, as 'bert'")
    return Choice(_resolved(name), OVERRIDES, "/tokenizer_type")


def _resolved(name: str) -> str:
    """The class that goes by `name`; an unknown name gives the generic one."""
    found: str = registry()["classes"].get(name.removesuffix("Fast"), GENERIC)
    return GENERIC if found == "PythonBackend" else found


def _remote_class(configs: Configs) -> str | None:
    """The class that the config asks for among the repository's own code."""
    auto_map = configs.tokenizer.get("auto_map")
    names = auto_map.get("AutoTokenizer") if isinstance(auto_map, dict) else auto_map
    if isinstance(names, list):
        return next(filter(None, reversed(names)), None)
    return names


def _mentions_byte_level(configs: Configs) -> bool:
    return b'"ByteLevel"' in configs.source.files.get(files.TOKENIZER, b"")
