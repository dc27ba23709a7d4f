"""Combine the rules of all steps into the cuts that are safe for the whole pipeline."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from isotok.compile.charmap import CharMap
from isotok.compile.cuts.rules import SPACE, Rule
from isotok.compile.cuts.sides import PLANE, Side
from isotok.compile.tables import Array, any_by_group, distinct, union

_MOST_GROUPS = 512


@dataclass(frozen=True)
class Cuts:
    group_of: CharMap  # below PLANE
    between: Array  # by the groups on the left and right
    around_space: Array  # before a space, by the groups before and after it
    apart: Array  # in these two layers: the sides are surely in different words
    together: Array  # or surely in one


def prove(rules: Sequence[Rule]) -> Cuts:
    """Each matrix here has two layers, laid out as `between` and `around_space`."""
    group_of = _groups([side for rule in rules for side in (rule.left, rule.right)])
    count, space = int(group_of.values.max()) + 1, int(group_of[SPACE])
    safe = np.ones((2, count, count), bool)
    apart = np.zeros_like(safe)  # surely in different pieces, so later steps do not matter
    together = np.ones_like(safe)  # surely still in one piece
    edges_made = False
    for rule in rules:
        left, right = (_labels(side, group_of, len(rule.safe)) for side in (rule.left, rule.right))
        allowed = _always(rule.safe, left, right, space)
        if rule.safe_around_space is not None:
            # The step must see the space and the known character after it side by side.
            follows = safe[0, space] & together[0, space] & ~right[:, -1]
            allowed[1] |= _always(rule.safe_around_space, left, right, space)[0] & follows
        if rule.unless_no_edge and not edges_made:
            allowed |= together & ~left[:, -1:]  # the left side must not have vanished
        safe &= apart | allowed
        if rule.apart is not None:
            apart |= _always(rule.apart, left, right, space)
        if rule.together is not None:
            together &= _always(rule.together, left, right, space)
        edges_made |= rule.makes_edges
    return Cuts(group_of, safe[0], safe[1], apart, together)


def _always(holds: Array, left: Array, right: Array, space: int) -> Array:
    """From pairs of labels to pairs of groups. An unknown character fails wherever any does."""
    fails = ~holds
    for labels in left, right:
        fails = any_by_group(labels, np.vstack([fails, fails.any(axis=0)])).T
    return ~np.stack([fails, np.broadcast_to(fails[:, [space]], fails.shape)])


def _labels(side: Side, group_of: CharMap, count: int) -> Array:
    """By group and label: can a member of the group have this label?"""
    labels = np.zeros((group_of.values.max() + 1, count + 1), bool)
    entries, runs = side.runs(group_of.starts)
    labels[group_of.values[runs], side.seen[entries]] = True
    return labels


def _groups(sides: Sequence[Side]) -> CharMap:
    """Group the characters that all rules treat alike. The space is in a group of its own.

    A group gets every label of every member, so lumping unlike ones together only loses cuts.
    """
    edges = [
        np.array([SPACE, SPACE + 1]),
        *(side.first for side in sides),
        *(side.stop for side in sides),
    ]
    starts = union(edges)
    starts = starts[starts < PLANE]
    signature = np.zeros(len(starts), np.uint64)
    for side in sides:
        scrambled = (side.seen + 1).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        entries, runs = side.runs(starts)
        labels = np.zeros_like(signature)
        np.bitwise_or.at(labels, runs, (scrambled & scrambled << np.uint64(7))[entries])
        signature = signature * np.uint64(0x2545F4914F6CDD1D) + labels
    groups = np.searchsorted(distinct(signature), signature) % (_MOST_GROUPS - 1)
    groups[starts == SPACE] = groups.max() + 1
    return CharMap(starts, groups)
