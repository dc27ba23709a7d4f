"""Tell the files that an export wrote from an app's own, which may have the same names.

Each export lists the digests of its text files, in the format of `sha256sum`.
"""

import hashlib
import os
from pathlib import Path

from isotok import saving

_BINARIES = ("model.isotok", "isotok.wasm")  # nobody writes or edits these by hand
_UNLISTED = Path(__file__).with_name("unlisted.sha256")


def with_list(contents: dict[str, bytes], target: str) -> dict[str, bytes]:
    lines = (_line(name, data) + b"\n" for name, data in contents.items() if name not in _BINARIES)
    return contents | {_list_name(target): b"".join(lines)}


def refuse_replacing_others(folder: saving.Folder, contents: saving.Contents, target: str) -> None:
    """An app has a `package.json` or `CMakeLists.txt` of its own, which no flag should cost it."""
    listing = Path(folder, _list_name(target))
    known = (listing if listing.is_file() else _UNLISTED).read_bytes().splitlines()
    for name in saving.changes(folder, contents):
        path = Path(folder, name)
        if name in (*_BINARIES, listing.name) or not os.path.lexists(path):
            continue
        if not path.is_file() or _line(name, path.read_bytes()) not in known:
            raise FileExistsError(
                f"{path} would be replaced, but no export wrote it as it is now; give --out a "
                "folder of its own, or remove the file"
            )


def _list_name(target: str) -> str:
    return f"isotok-{target}.sha256"


def _line(name: str, data: bytes) -> bytes:
    """Git may have changed the line ends."""
    digest = hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()
    return f"{digest}  {name}".encode()
