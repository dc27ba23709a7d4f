"""From an `isotok.Tokenizer` to a tokenizer of `transformers`."""

import json
import warnings
from functools import cache
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Self

from isotok.errors import SpecError
from isotok.importing import import_lock
from isotok.loading.classes import GENERIC
from isotok.loading.options import EXTRAS, OLD_EXTRAS
from isotok.loading.rules import Loaded, load
from isotok.loading.save import files_for
from isotok.saving import write_folder
from isotok.source import files
from isotok.tokenizer import Tokenizer, runtime_of
from isotok.tokenizers import parts, releases
from isotok.tokenizers.original import Original, refusal
from isotok.transformers.loading import library

if TYPE_CHECKING:
    _Base = Any
else:
    _Base = library().PreTrainedTokenizerBase


class TransformersTokenizer(_Base):  # type: ignore[misc]
    """What `isotok.AutoTokenizer` would load from the saved files of `tokenizer`.

    It is also an instance of the class that `transformers` has for it. It can be changed, and
    `tokenizer` stays as it is.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        if not isinstance(tokenizer, Tokenizer):
            raise TypeError(f"expected an isotok.Tokenizer; found {type(tokenizer).__name__}")
        source = runtime_of(tokenizer).source
        loaded = load(source)
        with import_lock:
            from isotok.transformers import hooks

        theirs = hooks.loaded(lambda: _reloaded(loaded), eager=False)
        halves: Any = type(self), type(theirs)
        self.__class__ = _joined(*halves)
        self.__dict__.update(vars(theirs), name_or_path=tokenizer.name_or_path)
        self.init_kwargs["name_or_path"] = tokenizer.name_or_path
        # A file can only give a role to an added token.
        for role, token in tokenizer.special_tokens_map.items():
            if getattr(self, role, None) != token:
                self._set_model_specific_special_tokens({role: token})
        extras = EXTRAS if hasattr(library(), GENERIC) else OLD_EXTRAS
        if getattr(theirs, extras) != tokenizer.extra_special_tokens:
            setattr(self, extras, tokenizer.extra_special_tokens)
        self._differences = loaded.opened.saved_differences
        original = None
        if self._differences:
            if obstacle := releases.obstacle():
                raise refusal(source, obstacle)
            with import_lock:
                from isotok.tokenizers.engines import outline

            original = Original(source, outline(parts.read(self.backend_tokenizer)))
        hooks.engine_of(hooks.adopt(self, eager=True, original=original))

    @classmethod
    def from_pretrained(cls, name_or_folder: Any, **options: Any) -> Self:
        """`options` are those of `Tokenizer.from_pretrained`."""
        own = vars(cls).get("_halves", (cls,))[0]
        return own(Tokenizer.from_pretrained(name_or_folder, **options))  # type: ignore[no-any-return]

    def save_pretrained(self, *arguments: Any, inexact: bool = False, **options: Any) -> Any:
        """`inexact` also writes a tokenizer whose ids no tokenizer.json can give in every case."""
        if (differences := vars(self).get("_differences")) and not inexact:
            problem = f"a tokenizer.json would give other ids: {'; '.join(differences)}"
            raise SpecError(self.name_or_path, "", f"{problem}. Pass inexact=True to accept that")
        return super().save_pretrained(*arguments, **options)

    def __reduce__(self) -> tuple[Any, ...]:
        return _empty, self._halves, vars(self)


def _reloaded(loaded: Loaded) -> Any:
    with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        contents = files_for(loaded, folder, inexact=True)
        if not hasattr(library(), GENERIC):
            contents[files.CONFIG] = _for_version_4(contents[files.CONFIG])
        write_folder(folder, contents, main=files.TOKENIZER)
        return library().AutoTokenizer.from_pretrained(folder)


def _for_version_4(data: bytes) -> bytes:
    """Its classes rebuild a pipeline by other rules, so it gets the one that runs the file."""
    config = json.loads(data) | {"tokenizer_class": "PreTrainedTokenizerFast"}
    config[OLD_EXTRAS] = config.pop(EXTRAS, [])
    return json.dumps(config).encode()


@cache
def _joined(ours: type, theirs: Any) -> type:
    """It has their name, which is saved, and their constructor, which their methods call."""
    members = {"_halves": (ours, theirs), "__init__": theirs.__init__, "__module__": __name__}
    return type(theirs.__name__, (ours, theirs), members)


def _empty(ours: type, theirs: type) -> Any:
    return object.__new__(_joined(ours, theirs))
