"""Fetch a tokenizer's files through `huggingface_hub`, and say what to do when that fails."""

import glob
import os
import posixpath
from collections.abc import Sequence
from typing import Any

from huggingface_hub import constants, errors, snapshot_download
from huggingface_hub.utils.tqdm import tqdm

from isotok.source import files

_LOG_IN = "log in with `hf auth login`, set HF_TOKEN or pass token="


class _NoProgressBar(tqdm):
    """`snapshot_download` draws its bars even when every file is in the cache."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options | {"disable": True})  # type: ignore[no-untyped-call]


def download(
    name: str,
    *,
    revision: str | None,
    subfolder: str,
    token: str | bool | None,
    cache_dir: str | os.PathLike[str] | None,
    local_files_only: bool,
    force_download: bool = False,
    wanted: Sequence[str] = (*files.NAMES, f"{files.NAMED_TEMPLATES}/*.jinja"),
) -> str:
    """The repository's folder in the cache, once the files that matter are in it."""
    try:
        return snapshot_download(
            name,
            revision=revision,
            token=token,
            cache_dir=None if cache_dir is None else os.fspath(cache_dir),
            local_files_only=local_files_only,
            force_download=force_download,
            allow_patterns=[posixpath.join(glob.escape(subfolder), file) for file in wanted],
            library_name="isotok",
            tqdm_class=_NoProgressBar,
        )
    except (errors.HFValidationError, errors.HfHubHTTPError, errors.EntryNotFoundError) as error:
        raise _explained(error, name, revision, local_files_only) from error


def _explained(error: Exception, name: str, revision: str | None, local_only: bool) -> OSError:
    if isinstance(error, errors.HFValidationError):
        return FileNotFoundError(
            f"{name!r} is not a folder, nor a hub name such as 'owner/model'; check the path"
        )
    if isinstance(error, errors.GatedRepoError):
        return PermissionError(
            f"{name!r} is gated; ask for access at {constants.ENDPOINT}/{name}, then {_LOG_IN}"
        )
    if isinstance(error, errors.RepositoryNotFoundError):
        return FileNotFoundError(
            f"{name!r} is not a folder, and the hub shows no such model; check the spelling or, "
            f"if the model is private, {_LOG_IN}"
        )
    if isinstance(error, errors.RevisionNotFoundError):
        return FileNotFoundError(
            f"{name!r} has no revision {revision!r}; pass one of its branches, tags or commits"
        )
    absent = f"{name!r} is not a folder, and the cache has no whole copy of its tokenizer"
    if local_only:
        return FileNotFoundError(f"{absent}; load it once without local_files_only=True")
    if constants.HF_HUB_OFFLINE:
        return FileNotFoundError(f"{absent}; load it once without HF_HUB_OFFLINE set")
    cause = error if isinstance(error, errors.HfHubHTTPError) else error.__cause__ or error
    if not isinstance(cause, errors.HfHubHTTPError):
        return ConnectionError(
            f"{absent}; the hub cannot be reached ({cause}), so check the connection and try again"
        )
    status = cause.response.status_code
    if status in (401, 403):
        return PermissionError(
            f"the hub denies access to {name!r} (HTTP {status}); with a valid token, {_LOG_IN}"
        )
    return ConnectionError(f"{absent}; the hub answered HTTP {status}, so try again later")
