"""Parse Oniguruma's dialect into the tree."""

from isotok.spec.patterns.tree import Node


class PatternError(ValueError):
    """The pattern is malformed, or uses something that cannot be run exactly."""


def parse(source: str) -> Node:
    raise PatternError("regular expressions are not supported")
