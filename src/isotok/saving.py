"""Write a file whole or not at all."""

import os
from pathlib import Path


def write_file(path: Path, data: bytes) -> str:
    """A rename leaves no half file, and never writes through a link into the hub's cache."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.write_bytes(data)
    return str(draft.replace(path))
