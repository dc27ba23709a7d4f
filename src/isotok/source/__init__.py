"""What a tokenizer is made from: the bytes of its files, and the caller's options.

A warm start only takes the digest, so nothing here parses a tokenizer: `isotok.loading` does.
"""

from __future__ import annotations

import os

from isotok.errors import refuse_table
from isotok.source import files, hub
from isotok.source.plain import as_json, from_json, model_keys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any, TypeAlias

    Path: TypeAlias = str | os.PathLike[str]

_ONLY_TOKENS = (
    "pass the tokens themselves. To give a token a role, use "
    'tok.replace(pad_token="[PAD]"), which also adds it'
)


class Source:
    """Never changed once made. Options are held as JSON text, which no caller can alter later.

    `edits` has one object for each call that gave overrides or tokens, in the order of the calls:
    `{"overrides": {...}}`, `{"tokens": [...], "special": ...}` or `{"variant": ...}`.
    """

    def __init__(
        self,
        name: str,
        contents: Mapping[str, bytes],
        paths: Mapping[str, str],
        as_written: bool,
        edits: tuple[str, ...] = (),
    ) -> None:
        self.name, self.files, self.as_written, self.edits = name, contents, as_written, edits
        self._paths = paths
        self._digests: list[str] = []  # of the files, once known; changed copies share it

    @classmethod
    def pretrained(
        cls,
        name_or_folder: Path,
        *,
        revision: str | None = None,
        subfolder: str | None = None,
        token: str | bool | None = None,
        cache_dir: Path | None = None,
        local_files_only: bool = False,
        force_download: bool = False,
        as_written: bool = False,
        overrides: Mapping[str, Any] = {},
    ) -> Source:
        name, subfolder = os.fspath(name_or_folder), subfolder or ""
        root = hub.locate(
            name,
            subfolder,
            revision=revision,
            token=token,
            cache_dir=cache_dir,
            local_files_only=local_files_only,
            force_download=force_download,
        )
        return cls.in_folder(name, root, subfolder, as_written).replace(overrides)

    @classmethod
    def in_folder(cls, name: str, root: str, subfolder: str, as_written: bool) -> Source:
        """The model `name`, whose folder `hub.locate` has found at `root`."""
        paths = files.find(os.path.join(root, subfolder))
        vocabularies = [files.TOKENIZER] if files.TOKENIZER in paths else files.vocabularies(paths)
        if not vocabularies:
            raise FileNotFoundError(
                f"{name!r} has no {os.path.join(subfolder, files.TOKENIZER)}, nor a "
                "vocabulary in another format; name the subfolder= that holds it, or the model "
                "whose tokenizer this one uses"
            )
        contents = {file: files.read(path) for file, path in paths.items()}
        paths[files.TOKENIZER] = paths[vocabularies[0]]  # for messages about the vocabulary
        return cls(name, contents, paths, as_written)

    @classmethod
    def file(cls, path: Path, config: Path | Mapping[str, Any] | None = None) -> Source:
        """One file as written. `config` is a `tokenizer_config.json`: its path or its content."""
        name = os.fspath(path)
        found = files.read_single(name)
        if isinstance(config, str | os.PathLike):
            found[files.CONFIG] = os.fspath(config), files.read(os.fspath(config))
            config = None
        paths = {files.TOKENIZER: name} | {file: at for file, (at, _) in found.items()}
        contents = {file: data for file, (_, data) in found.items()}
        return cls(name, contents | _config_file(config), paths, as_written=True)

    @classmethod
    def of_bytes(cls, tokenizer: bytes, config: Mapping[str, Any] = {}) -> Source:
        """The content of a `tokenizer.json`, as written."""
        return cls("", {files.TOKENIZER: tokenizer, **_config_file(config)}, {}, as_written=True)

    def replace(self, overrides: Mapping[str, Any]) -> Source:
        """As if loaded with these overrides too. Tokens from `with_tokens` keep their ids."""
        stated = dict(overrides)
        if hasattr(stated.get("config"), "to_dict"):  # an object of `transformers`
            stated["config"] = model_keys(stated["config"].to_dict())
        return self._edited({"overrides": stated}) if stated else self

    def replace_early(self, overrides: Mapping[str, Any]) -> Source:
        """As `replace`, but placed before all later edits that leave these keys alone.

        Tables that were stored before those edits then serve. The overrides must add no token.
        """
        stated = (from_json(edit).get("overrides", {}).keys() for edit in self.edits)
        at = max((end for end, keys in enumerate(stated, 1) if keys & overrides.keys()), default=0)
        early = as_json({"overrides": dict(overrides)})
        return self.with_edits((*self.edits[:at], early, *self.edits[at:]))

    def variant(self, name: str) -> Source:
        """With the pipeline that the class puts in place for some calls."""
        return self._edited({"variant": name})

    def with_tokens(self, tokens: str | Iterable[Any], special: bool) -> Source:
        """As after `add_tokens` in `transformers`."""
        refuse_table(tokens, _ONLY_TOKENS)
        listed = [tokens] if isinstance(tokens, str) else list(tokens)
        for token in listed:
            text = (
                token.get("content")
                if isinstance(token, dict)
                else getattr(token, "content", token)
            )
            if not isinstance(text, str):
                raise TypeError(f"a token is a str or an AddedToken, not {token!r}")
        return self._edited({"tokens": listed, "special": bool(special)})

    def _edited(self, edit: Mapping[str, Any]) -> Source:
        return self.with_edits((*self.edits, as_json(edit)))

    def with_edits(self, edits: tuple[str, ...]) -> Source:
        source = Source(self.name, self.files, self._paths, self.as_written, edits)
        source._digests = self._digests
        return source

    def __reduce__(self) -> tuple[Any, ...]:
        return Source, (self.name, self.files, self._paths, self.as_written, self.edits)

    def path(self, file: str) -> str:
        """Where `file` came from, for messages."""
        return self._paths.get(file, file)

    @property
    def repository(self) -> str:
        """The name, if it can be a hub name: `transformers` knows a few models by it."""
        return self.name if files.can_be_hub_name(self.name) and not self.as_written else ""

    @property
    def is_single_file(self) -> bool:
        return os.path.exists(self.name) and not os.path.isdir(self.name)

    @property
    def commit(self) -> str | None:
        """That of a hub model, at which to read more of its files: its branch may have moved."""
        return hub.commit_of(self.path(files.TOKENIZER))

    def cache_key(self) -> str:
        """Like `digest`, but the files are read once for all the changed copies."""
        from hashlib import sha256

        if not self._digests:
            self._digests.append(self.with_edits(()).digest())
        return sha256(ascii((self._digests[0], self.edits)).encode()).hexdigest()

    def digest(self) -> str:
        """Equal digests mean equal tokenizers, within one version of isotok."""
        from hashlib import sha256

        sizes = [(file, len(data)) for file, data in self.files.items()]
        digest = sha256(ascii((self.repository, self.as_written, self.edits, sizes)).encode())
        for data in self.files.values():
            digest.update(data)
        return digest.hexdigest()


def _config_file(config: Mapping[str, Any] | None) -> dict[str, bytes]:
    return {files.CONFIG: as_json(dict(config)).encode()} if config else {}
