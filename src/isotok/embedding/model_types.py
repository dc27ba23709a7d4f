"""What follows from a model's config.json and from its config class in `transformers`."""

import json
import os
from functools import cache
from typing import Any

from isotok.embedding.files import ModuleFiles, checked
from isotok.source import files, hub
from isotok.source.snapshot import Snapshot

POSITIONS = "max_position_embeddings"
# A template that holds one of these wants each message's content as a list of parts.
_SIGNS_OF_PARTS = ("content[0]", ".type", "'type'", '"type"', "message.content[")


@cache
def table() -> dict[str, Any]:
    """Written by scripts/probe_model_types.py."""
    with open(os.path.join(os.path.dirname(__file__), "model_types.json"), "rb") as file:
        return dict(json.load(file))


def model_config(module: ModuleFiles, hub_options: dict[str, Any]) -> dict[str, Any]:
    """The config.json beside the tokenizer or, for an adapter, that of its base model."""
    if module.base_model is None:
        return module.model_config
    root = hub.locate(module.base_model, "", _lacking_config, **hub_options)
    path = os.path.join(root, files.MODEL_CONFIG)
    return dict(checked(files.read(path), path, "model"))


def what_counts(config: dict[str, Any]) -> dict[str, Any]:
    """The part of a config.json that has a say in the inputs."""
    keys = ("model_type", "architectures", "processor_class", *_position_keys(config))
    return {key: config[key] for key in keys if key in config}


def _position_keys(config: dict[str, Any]) -> tuple[str, str]:
    return POSITIONS, table()["position_keys"].get(config.get("model_type"), POSITIONS)


def _lacking_config(snapshot: Snapshot, subfolder: str) -> list[str]:
    return list(filter(snapshot.lacks, [subfolder + files.MODEL_CONFIG]))


def positions(config: dict[str, Any], overrides: dict[str, Any]) -> int | None:
    """`max_position_embeddings` of the config object, which may have another name or a default."""
    kind, keys = config.get("model_type"), _position_keys(config)
    count = next((config[key] for key in keys if key in config), table()["positions"].get(kind))
    if count is not None:  # an override only replaces what the config has
        count = next((overrides[key] for key in keys if key in overrides), count)
    return count if isinstance(count, int) and count > 0 else None


def has_processor(config: dict[str, Any]) -> bool:
    return config.get("model_type") in table()["processors"] or bool(config.get("processor_class"))


def message_format(config: dict[str, Any], template: object) -> str:
    if known := table()["message_formats"].get(config.get("model_type")):
        return str(known)
    is_flat = isinstance(template, str) and not any(sign in template for sign in _SIGNS_OF_PARTS)
    return "flat" if is_flat else "structured"
