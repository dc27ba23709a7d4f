"""From a model's name to a folder that has the files of one commit, whole.

The hub's client is slow to import, so it is left alone wherever the cache can answer.
"""

from __future__ import annotations

import os
import posixpath

from isotok.importing import import_lock
from isotok.source import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeAlias

    from isotok.source.snapshot import Snapshot

    # The files that a snapshot still lacks for some purpose, in a subfolder. More may show once
    # those are there.
    Gaps: TypeAlias = Callable[[Snapshot, str], list[str]]


def locate(
    name: str,
    subfolder: str = "",
    gaps: Gaps | None = None,
    *,
    revision: str | None = None,
    token: str | bool | None = None,
    cache_dir: str | os.PathLike[str] | None = None,
    local_files_only: bool = False,
    force_download: bool = False,
) -> str:
    """The model's folder: `name` itself, or a snapshot with no `gaps`, by default a tokenizer's."""
    if os.path.isdir(name):
        return name
    if os.path.isfile(name):
        raise NotADirectoryError(f"{name!r} is a file; pass its folder, or use from_file")
    if not files.can_be_hub_name(name):
        raise FileNotFoundError(f"there is no folder {name!r}; check the path")

    from huggingface_hub import constants

    with import_lock:
        from isotok.source.snapshot import Snapshot, cached_commit, tokenizer_gaps

    prefix, revision = prefix_of(subfolder), _pinned(name, revision or "main")

    def missing(snapshot: Snapshot) -> list[str]:
        return (gaps or tokenizer_gaps)(snapshot, prefix)

    cache = os.path.abspath(os.path.expanduser(cache_dir or constants.HF_HUB_CACHE))
    repository = os.path.join(cache, f"models--{name.replace('/', '--')}")
    commit = cached_commit(repository, revision)
    cached = Snapshot(repository, commit) if commit else None
    is_offline = local_files_only or constants.HF_HUB_OFFLINE
    if cached and not force_download:
        is_settled = commit == revision and cached.listing is not None  # a commit never changes
        if (is_offline or is_settled) and not missing(cached):
            return cached.folder

    with import_lock:
        from isotok.source.client import Client

    client = Client(name, revision, repository, token, local_files_only, force_download)
    return client.fetch(cached, missing).folder


def _pinned(name: str, revision: str) -> str:
    """What `huggingface_hub.resolve_revision` gives reads as a branch, but stands for a commit.

    For another repository than its own, the branch counts, as it does in that function.
    """
    is_own = getattr(revision, "_repo_id", None) in (None, name)
    return getattr(revision, "resolved", revision) if is_own else str(revision)


def prefix_of(subfolder: str) -> str:
    """How the paths in a repository start that lie in `subfolder`."""
    path = posixpath.normpath(subfolder)
    if path.partition("/")[0] in ("", ".."):
        raise FileNotFoundError(f"the subfolder {subfolder!r} lies outside the model's repository")
    return "" if path == "." else f"{path}/"


def commit_of(path: str) -> str | None:
    """The commit of a file at the top of a snapshot."""
    snapshots, commit = os.path.split(os.path.dirname(path))
    return commit if os.path.basename(snapshots) == "snapshots" else None
