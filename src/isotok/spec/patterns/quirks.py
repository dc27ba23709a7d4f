"""Shapes of tree that Oniguruma rejects, or runs otherwise than they read.

Each test may err towards True, which only costs a refusal.
"""

from isotok.spec.patterns.anchors import ANCHORS, ANY, NOT_NEWLINE, anchor
from isotok.spec.patterns.tree import (
    Alternation,
    Atomic,
    Concat,
    Group,
    Look,
    Node,
    Repeat,
    SearchStart,
    can_be_empty,
)


def is_assertion(node: Node) -> bool:
    """These take no quantifier."""
    if isinstance(node, Alternation) and any(map(is_assertion, node.options)):
        return True
    is_anchor = can_be_empty(node) and node in map(anchor, ANCHORS)
    return is_anchor or isinstance(node, Look | SearchStart)


def is_optional(node: Node) -> bool:
    """A lookbehind for this says nothing, and some of them fail to compile."""
    match node:
        case Concat(items):
            return all(map(is_optional, items))
        case Alternation(options):
            return any(map(is_optional, options))
    return isinstance(node, Repeat) and node.least == 0


def loses_matches(tree: Node) -> bool:
    r"""Whether the pattern opens with `.*` under a condition, as `\b.*x` does.

    Once an opening `.*` has failed, Oniguruma tries no other start in the line. That is sound
    unless the failure was due to an assertion before it, or to an atomic group around it.
    """
    match tree:
        case Concat((Look(ahead=False, negated=False), *_)):  # this turns the shortcut off
            return False
    return _opens_with_dot_run(tree, conditional=False)


def _opens_with_dot_run(node: Node, conditional: bool) -> bool:
    match node:
        case Concat(items):
            for item in items:
                if not _takes_nothing(item):
                    return _opens_with_dot_run(item, conditional)
                conditional |= item not in (anchor("^"), anchor(r"\A"))  # these starts are tried
        case Alternation(options):
            return any(_opens_with_dot_run(option, conditional) for option in options)
        case Repeat(item) | Group(item):
            return conditional if _is_dot_run(node) else _opens_with_dot_run(item, conditional)
        case Atomic(item):
            return _opens_with_dot_run(item, conditional or not _is_dot_run(item))
    return False


def _is_dot_run(node: Node) -> bool:
    """By identity, since a class with the same members takes no part in the shortcut."""
    match node:
        case Repeat(item, most=None, greedy=True):
            return item is ANY or item is NOT_NEWLINE
    return False


def _takes_nothing(node: Node) -> bool:
    match node:
        case Concat(children) | Alternation(children):
            return all(map(_takes_nothing, children))
        case Repeat(most=0) | Look() | SearchStart():
            return True
        case Repeat(item) | Group(item) | Atomic(item):
            return _takes_nothing(item)
    return False
