"""The patterns of Split and Replace."""

from dataclasses import dataclass
from functools import cached_property

from isotok.importing import import_lock
from isotok.spec.patterns.tree import Node, literal


@dataclass(frozen=True)
class Pattern:
    """A literal string, or a regular expression in Oniguruma's dialect."""

    source: str
    is_regex: bool

    @cached_property
    def tree(self) -> Node:
        """Raises `PatternError` for a regular expression that cannot be run exactly."""
        if not self.is_regex:
            return literal(self.source)
        with import_lock:
            from isotok.spec.patterns.parser import parse

        return parse(self.source)
