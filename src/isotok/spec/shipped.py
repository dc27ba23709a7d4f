"""The JSON Schemas that come with the package."""

import json
import os
import sys
from functools import cache
from typing import Any


@cache
def load(schema_name: str) -> dict[str, Any]:
    """`importlib.resources` is slow to import. An editable install has two folders to look in."""
    name = schema_name.removesuffix(".json").removesuffix(".schema")
    folders = sys.modules["isotok"].__path__
    paths = [os.path.join(folder, "schemas", f"{name}.schema.json") for folder in folders]
    with open(next(filter(os.path.exists, paths), paths[0]), "rb") as file:
        return dict(json.load(file))
