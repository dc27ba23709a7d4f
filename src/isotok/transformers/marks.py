"""The mark that makes a tokenizer one of isotok's. Copies and pickles carry it along."""

from typing import Any, Self

from isotok.errors import warn
from isotok.importing import import_lock
from isotok.transformers import methods, releases
from isotok.transformers.original import Original, refusal


class Mark:
    """It holds no engine, so that a tokenizer's pickle and hash do not change with use."""

    def __init__(self, original: Original | None) -> None:
        self.original = original
        self._told: set[str] = set()

    def tell(self, tok: Any, reason: str) -> None:
        """Warn that `transformers` does the work, once for each reason."""
        if reason not in self._told:
            self._told.add(reason)
            _warn(tok, reason)

    def for_another(self) -> Self:
        """The mark of a tokenizer with a new vocabulary."""
        return type(self)(original=None)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self.original,)

    def __deepcopy__(self, memo: object) -> Self:
        return self


def prepare() -> str | None:
    """Install the hooks, or give the obstacle. Tokens that are added earlier would go unseen."""
    if (obstacle := releases.obstacle()) is None:
        with import_lock:
            from isotok.transformers import hooks

        hooks.install()
    return obstacle


def mark(tok: Any, original: Original | None = None) -> None:
    if original or not vars(tok).get("_isotok"):
        vars(tok)["_isotok"] = Mark(original)


def take_over(tok: Any, original: Original | None = None) -> Any:
    """Mark `tok` and start its engine, or else say why not."""
    obstacle = prepare()
    if obstacle is None and isinstance(tok, releases.library().TokenizersBackend):
        with import_lock:
            from isotok.transformers.twin import class_refusal, view_of

        mark(tok, original)
        if not view_of(tok) and class_refusal(tok.__class__):
            methods.refuse_literal(tok.__class__)
    elif "engine" not in vars(tok):
        vars(tok)["engine"] = "transformers"
        methods.refuse_literal(tok.__class__)
        _warn(tok, obstacle or f"{type(tok).__name__} is written in Python, without a backend")
    return tok


def _unpickled(original: Original | None) -> Mark | None:
    if obstacle := prepare():
        if original:
            raise refusal(original.source, obstacle)
        warn(f"transformers runs an unpickled tokenizer, not isotok: {obstacle}")
        return None
    return Mark(original)


def _warn(tok: Any, reason: str) -> None:
    name = getattr(tok, "name_or_path", "") or type(tok).__name__
    warn(f"transformers runs the tokenizer of {name}, not isotok: {reason}")
