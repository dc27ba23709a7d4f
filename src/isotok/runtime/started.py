"""An engine with what belongs to it."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from isotok.engine import Engine
    from isotok.loading.settings import Settings


class Started:
    """`kind` is what `Tokenizer.engine` says, and `python_stages` says why."""

    def __init__(
        self,
        engine: Engine,
        settings: Settings,
        kind: str = "native",
        python_stages: Sequence[str] = (),
    ) -> None:
        self.engine, self.settings = engine, settings
        self.kind, self.python_stages = kind, python_stages
