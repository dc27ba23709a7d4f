"""Tables of the pinned `transformers`, written by `scripts/probe_transformers.py`."""

import json
import os
from fnmatch import fnmatchcase
from functools import cache
from typing import Any


@cache
def registry() -> dict[str, Any]:
    with open(os.path.join(os.path.dirname(__file__), "registry.json"), "rb") as file:
        return dict(json.load(file))


def is_generic_name(name: str) -> bool:
    """Such a model gets the class that runs the file. No other name has a part in the choice."""
    return any(fnmatchcase(name.lower(), pattern) for pattern in registry()["generic_names"])
