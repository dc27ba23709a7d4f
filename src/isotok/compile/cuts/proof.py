"""Combine the rules of all steps into the cuts that are safe for the whole pipeline."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from isotok.compile.cuts.rules import SPACE, Rule
from isotok.compile.cuts.sides import PLANE, Side
from isotok.compile.tables import Array

_MOST_GROUPS = 1024


@dataclass(frozen=True)
class Cuts:
    group_of: Array  # by character
    between: Array  # by the groups on the left and right
    around_space: Array  # before a space, by the groups before and after it


def prove(rules: Sequence[Rule]) -> Cuts:
    """Each matrix here has two layers, laid out as `between` and `around_space`."""
    group_of = _groups(rules)
    count, space = int(group_of.max()) + 1, group_of[SPACE]
    safe = np.ones((2, count, count), bool)
    apart = np.zeros_like(safe)  # surely in different pieces, so later steps do not matter
    together = np.ones_like(safe)  # surely still in one piece
    edges_made = False
    for rule in rules:
        left, right = (_labels(side, group_of, len(rule.safe)) for side in (rule.left, rule.right))

        def always(holds: Array, left: Array = left, right: Array = right) -> Array:
            between = left @ _with_unknown(~holds).astype(np.float32) @ right.T == 0
            return np.stack([between, np.broadcast_to(between[:, [space]], between.shape)])

        allowed = always(rule.safe)
        if rule.safe_around_space is not None:
            # The step must see the space and the known character after it side by side.
            follows = safe[0, space] & together[0, space] & (right[:, -1] == 0)
            allowed[1] |= always(rule.safe_around_space)[0] & follows
        if rule.unless_no_edge and not edges_made:
            allowed |= together & (left[:, -1:] == 0)  # the left side must not have vanished
        safe &= apart | allowed
        if rule.apart is not None:
            apart |= always(rule.apart)
        if rule.together is not None:
            together &= always(rule.together)
        edges_made |= rule.makes_edges
    return Cuts(group_of, safe[0], safe[1])


def _with_unknown(fails: Array) -> Array:
    """An unknown character fails wherever any character does."""
    fails = np.vstack([fails, fails.any(axis=0)])
    return np.hstack([fails, fails.any(axis=1, keepdims=True)])


def _labels(side: Side, group_of: Array, count: int) -> Array:
    """By group and label: can a member of the group have this label?"""
    labels = np.zeros((group_of.max() + 1, count + 1), np.float32)
    labels[group_of[side.raw], side.seen] = 1
    return labels


def _groups(rules: Sequence[Rule]) -> Array:
    """Group the characters that all rules treat alike.

    A group gets every label of every member, so lumping unlike ones together only loses cuts.
    """
    signature = np.zeros(PLANE, np.uint64)
    for rule in rules:
        for side in rule.left, rule.right:
            scrambled = (side.seen + 1).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
            labels = np.zeros(PLANE, np.uint64)
            np.bitwise_or.at(labels, side.raw, scrambled & scrambled << np.uint64(7))
            signature = signature * np.uint64(0x2545F4914F6CDD1D) + labels
    group_of = np.unique(signature, return_inverse=True)[1] % (_MOST_GROUPS - 1)
    group_of[SPACE] = group_of.max() + 1
    return group_of
