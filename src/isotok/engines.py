"""Choose and start the engine for a source."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from isotok.engine import Engine
    from isotok.loading.settings import Settings
    from isotok.loading.source import Source


def start(source: Source, choice: str, threads: int | None) -> tuple[Engine, str, Settings]:
    """The engine, what `Tokenizer.engine` calls it, and the settings."""
    from isotok.reference import ReferenceEngine

    spec, settings = source.load()
    return ReferenceEngine(spec), "python", settings
