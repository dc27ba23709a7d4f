"""Where a link in a folder may lead. In a cloned repository, someone else has chosen that."""

import os
from collections.abc import Sequence
from pathlib import PurePath


def place_of(path: str) -> str:
    """The same for every path to a local file."""
    return os.path.normcase(os.path.realpath(path))


def path_in(folder: str, place: str) -> str | None:
    """The path of `place` from `folder`, with slashes, or None if it is outside."""
    start = os.path.join(folder, "")
    if place != folder and not place.startswith(start):
        return None
    return place[len(start) :].replace(os.sep, "/")


def is_visible_in(roots: Sequence[str], place: str) -> bool:
    return any(not _is_hidden(path) for path in _paths_in(roots, place))


def _paths_in(roots: Sequence[str], place: str) -> list[str]:
    return [path for root in roots if (path := path_in(root, place)) is not None]


def _is_hidden(path: str) -> bool:
    return "/." in f"/{path}"


def is_of_snapshot(link: str, place: str) -> bool:
    """Whether it leads from a snapshot in the hub's cache to the content of that file."""
    for folder in PurePath(place_of(os.path.dirname(link))).parents:
        if folder.name == "snapshots":
            repository = folder.parent
            stores = [str(repository / "blobs")]
            if repository.name.startswith(("models--", "datasets--", "spaces--")):
                stores.append(str(repository.parent / "blobs"))  # to which its own blobs may link
            if is_visible_in(stores, place):
                return True
    return False


def refusal(link: str, place: str, roots: Sequence[str]) -> ValueError:
    is_hidden = any(map(_is_hidden, _paths_in(roots, place)))
    what = "hidden" if is_hidden else "outside of the inputs"
    return ValueError(f"{link}: a link to {place}, which is {what}; --follow-links reads it")
