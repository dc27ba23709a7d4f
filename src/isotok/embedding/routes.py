"""Which route of a `Router` a text takes. `config` is a checked router_config.json."""

from ast import literal_eval
from contextlib import suppress
from typing import Any

_MEDIA = ("image", "audio", "video")


def first_modules(config: dict[str, Any]) -> dict[str, str]:
    """The id of the first module of each route, but for routes that only media take."""
    mappings = _mappings(config)
    for_text = {route for (_, kind), route in mappings.items() if kind in (None, "text")}
    skipped = {*_MEDIA, *mappings.values()} - for_text
    return {route: ids[0] for route, ids in config["structure"].items() if route not in skipped}


def named_tasks(config: dict[str, Any]) -> list[str]:
    return [*config["structure"], *(task for task, _ in _mappings(config) if task)]


def route_of(config: dict[str, Any], task: str | None) -> str | None:
    mappings, routes, parameters = _mappings(config), config["structure"], config["parameters"]
    for key in ((task, "text"), (task, None), (None, "text"), (None, None)):
        if key in mappings:
            return mappings[key]
    if named := next((name for name in (task, "text") if name in routes), None):
        return named
    if task is not None:
        return None
    first = next(iter(routes)) if parameters.get("allow_empty_key", True) else None
    return parameters.get("default_route") or first


def _mappings(config: dict[str, Any]) -> dict[tuple[Any, Any], str]:
    """The file spells each key as a Python tuple, and the library skips those it cannot read."""
    mappings = {}
    for key, route in (config["parameters"].get("route_mappings") or {}).items():
        with suppress(ValueError, SyntaxError, TypeError):
            task, modality = literal_eval(key)
            mappings[task, modality] = route
    return mappings
