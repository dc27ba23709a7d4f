"""Talk to the hub through `huggingface_hub`, and say what to do when that fails."""

import inspect
import os
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, cast
from urllib.parse import quote

import huggingface_hub as hf
from huggingface_hub import constants, errors
from huggingface_hub.utils import (  # type: ignore[attr-defined]
    build_hf_headers,
    hf_raise_for_status,
    validate_repo_id,
)

from isotok.errors import SpecError
from isotok.source.snapshot import Snapshot, is_commit

_LOG_IN = "log in with `hf auth login`, set HF_TOKEN or pass token="


class Client(NamedTuple):
    name: str
    revision: str
    repository: str  # its folder in the cache
    token: str | bool | None
    local_files_only: bool
    force_download: bool

    def fetch(self, cached: Snapshot | None, missing: Callable[[Snapshot], list[str]]) -> Snapshot:
        """The hub's commit for the revision or, if the hub fails, `cached` if that is whole."""
        spare = None if self.force_download else cached
        try:
            validate_repo_id(self.name)
            if self.local_files_only or constants.HF_HUB_OFFLINE:
                raise errors.OfflineModeIsEnabled
            snapshot = self._snapshot(cached)
            self._fill(snapshot, missing, hurry=spare not in (None, snapshot))
        except SpecError:
            raise
        except Exception as error:  # a broken response can give any kind, by version of the client
            gaps = missing(spare) if spare else []
            if spare and not gaps and not isinstance(error, errors.RevisionNotFoundError):
                return spare
            raise self._explained(error, gaps) from error
        is_new = snapshot is not cached and snapshot.commit != self.revision
        # Only now: until the new commit is whole, the name must lead to the old one. And if no
        # file was fetched, the client would take a name without a snapshot for damage.
        if is_new and os.path.isdir(snapshot.folder):
            _remember(Path(self.repository, "refs", self.revision), snapshot.commit.encode())
        return snapshot

    def _snapshot(self, cached: Snapshot | None) -> Snapshot:
        """That of the revision's present commit, with its listing."""
        commit = self.revision if is_commit(self.revision) else self._commit()
        snapshot = (
            cached if cached and cached.commit == commit else Snapshot(self.repository, commit)
        )
        if snapshot.listing is None or self.force_download:
            api = hf.HfApi(constants.ENDPOINT, self.token, library_name="isotok")
            snapshot.listing = frozenset(api.list_repo_files(self.name, revision=commit))
            with suppress(OSError):  # without this folder, the client takes the cache for damaged
                os.makedirs(os.path.dirname(snapshot.folder), exist_ok=True)
            _remember(Path(snapshot.listing_path), snapshot.listing_as_bytes())
        return snapshot

    def _commit(self) -> str:
        """The request of `HfApi.repo_info`: to import that class would double a warm load."""
        revision = quote(self.revision, safe="")
        url = f"{constants.ENDPOINT}/api/models/{self.name}/revision/{revision}"
        response = self._ask_once("GET", url)
        with suppress(ValueError, KeyError, TypeError, AttributeError):
            if is_commit(commit := response.json()["sha"]):
                return str(commit)
        raise ConnectionError("something else answered in its place, perhaps a login page")

    def _ask_once(self, method: str, url: str) -> Any:
        """The client's own functions retry, in some of its versions."""
        response = hf.get_session().request(
            method,
            url,
            headers=build_hf_headers(token=self.token, library_name="isotok"),
            timeout=constants.HF_HUB_ETAG_TIMEOUT,
        )
        hf_raise_for_status(response)
        return response

    def _fill(
        self, snapshot: Snapshot, missing: Callable[[Snapshot], list[str]], hurry: bool
    ) -> None:
        fetched: set[str] = set()
        if self.force_download:
            snapshot.only = fetched
        while names := missing(snapshot):
            if again := fetched.intersection(names):
                raise ConnectionError(f"it sent {min(again)} of another commit")
            if hurry and not fetched:  # a download would retry for long, with a copy at hand
                self._ask_once("HEAD", hf.hf_hub_url(self.name, names[0], revision=snapshot.commit))
            self._download(names, snapshot.commit)
            fetched.update(names)

    def _download(self, names: list[str], commit: str) -> None:
        from concurrent.futures import ThreadPoolExecutor

        from huggingface_hub.utils.tqdm import tqdm

        class NoProgressBar(tqdm):
            def __init__(self, *args: Any, **options: Any) -> None:
                super().__init__(*args, **options | {"disable": True})  # type: ignore[no-untyped-call]

        download = partial(
            hf.hf_hub_download,
            self.name,
            revision=commit,
            token=self.token,
            cache_dir=os.path.dirname(self.repository),
            force_download=self.force_download,
            library_name="isotok",
        )
        if "tqdm_class" in inspect.signature(hf.hf_hub_download).parameters:  # from version 1.1
            download = partial(download, tqdm_class=NoProgressBar)
        with ThreadPoolExecutor(8) as threads:
            list(threads.map(download, names))

    def _explained(self, error: Exception, gaps: list[str]) -> OSError:
        name = self.name
        if isinstance(error, errors.HFValidationError):
            return FileNotFoundError(
                f"{name!r} is not a folder, nor a hub name such as 'owner/model'; check the path"
            )
        if type(error) in (errors.LocalEntryNotFoundError, ValueError) and error.__cause__:
            return self._explained(cast(Exception, error.__cause__), gaps)  # the client's wrappers
        if isinstance(error, errors.GatedRepoError):
            return PermissionError(
                f"{name!r} is gated; ask for access at {constants.ENDPOINT}/{name}, then {_LOG_IN}"
            )
        if isinstance(error, errors.RepositoryNotFoundError):
            return FileNotFoundError(
                f"{name!r} is not a folder, and the hub shows no such model; check the spelling "
                f"or, if the model is private, {_LOG_IN}"
            )
        if isinstance(error, errors.RevisionNotFoundError):
            return FileNotFoundError(
                f"{name!r} has no revision {self.revision!r}; pass one of its branches, tags or "
                "commits"
            )
        lack = f"{name!r} is not a folder, and the cache has no whole copy of it"
        if self.force_download:
            lack = f"cannot download {name!r} again"
        elif gaps:
            lack += f" ({gaps[0]} is not cached, and not known to be absent)"
        if self.local_files_only:
            return FileNotFoundError(f"{lack}; load it once without local_files_only=True")
        if constants.HF_HUB_OFFLINE:
            return FileNotFoundError(f"{lack}; load it once without HF_HUB_OFFLINE set")
        if isinstance(error, errors.HfHubHTTPError):
            if (status := error.response.status_code) in (401, 403):
                denial = f"the hub denies access to {name!r} (HTTP {status})"
                return PermissionError(f"{denial}; with a valid token, {_LOG_IN}")
            return ConnectionError(f"{lack}; the hub answered HTTP {status}, so try again later")
        if isinstance(error, OSError) and error.errno and not isinstance(error, ConnectionError):
            return OSError(error.errno, f"{lack}: {error.strerror}", error.filename)  # the disk
        return ConnectionError(
            f"{lack}; the hub cannot be reached ({error}), so check the connection and try again"
        )


def _remember(path: Path, data: bytes) -> None:
    """Other processes may be reading the file, and a cache may be read-only."""
    draft = path.with_name(f".{uuid.uuid4().hex}")
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(data)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
