"""Cuts inside the long words of scripts that have no spaces, wherever no BPE merge can cross.

Such a word rarely comes twice, but its parts do. Sixteen classes cannot say which of thousands of
characters a merge joins, so these cuts have tables of their own, for characters of three bytes.

A *member* is a character that every step leaves as it is. Each pattern either never matches a
member, or *absorbs* members: an attempt that gets past one takes all that follow. So a cut between
two members only makes two pieces of one, provided that the chunk ends in members. What came after
those could depend on where the match began, or compose with the last one.

Offsets and word ids can use these cuts too if the two pieces are surely there, and the left one
has lost no character: the cut then lies inside a word, and offsets go on from it.
"""

from collections.abc import Sequence
from typing import assert_never

import numpy as np

from isotok.compile import steps
from isotok.compile.bpe import Bpe
from isotok.compile.charmap import WHITESPACE, WORD, kinds
from isotok.compile.clusters import Clusters
from isotok.compile.cuts.matches import Matches
from isotok.compile.cuts.sides import PLANE
from isotok.compile.joints import Joints
from isotok.compile.longest_rule import LongestRule
from isotok.compile.normal_form import NormalForm
from isotok.compile.steps import Rewrite, Step
from isotok.compile.tables import Array, Table, code_points, hash_filter

_FIRST_OF_THREE_BYTES = 0x800


def inner_table(pipeline: Sequence[Step], model: Bpe | None) -> Table | None:
    """The kernel's `InnerCuts`, if there are any."""
    if not model or not model.joints:
        return None
    members = _Members(model, model.joints)
    for step in pipeline:
        members.visit(step)
    if not members.flags.any():
        return None
    return {
        "members": np.packbits(members.flags, bitorder="little"),
        "only_at_end": members.only_at_end,
        "serves_details": model.drops_nothing() and not members.may_be_dropped,
        **_ties(members.flags, model.joints, model.unreachable_entries()),
    }


def _ties(members: Array, joints: Joints, entries: list[str]) -> Table:
    """What forbids a cut. With `ignore_merges`, no cut may undo one of `entries` or lay it bare."""
    left, right = [joints.left], [joints.right]
    ahead, behind = joints.takes_part_of_next(), joints.takes_part_of_previous()
    for chars in (code_points(entry).astype(int) for entry in entries):
        left.append(chars[:-1])
        right.append(chars[1:])
        if chars[0] < PLANE and members[chars[0]]:
            ahead[:, chars[0] >> 6] = True
        if chars[-1] < PLANE and members[chars[-1]]:
            behind[chars[-1] & 0xFFF] = True
    pairs = np.stack([np.concatenate(left), np.concatenate(right)])
    pairs = pairs[:, np.append(members, False).take(pairs, mode="clip").all(axis=0)]
    return {
        "pairs": hash_filter(pairs[0] << 16 | pairs[1], 48),
        "ahead": np.packbits(ahead, bitorder="little"),
        "behind": np.packbits(behind, bitorder="little"),
    }


class _Members:
    def __init__(self, model: Bpe, joints: Joints) -> None:
        kind = kinds().below(PLANE)
        self.flags = (model.spelled_characters().below(PLANE) != 0) & (kind & WHITESPACE == 0)
        self.flags[:_FIRST_OF_THREE_BYTES] = False
        self.only_at_end = self.may_be_dropped = False
        self._was_split = False
        # This only steers the choice between characters that cannot all be members.
        merged = np.bincount(joints.right[joints.right < PLANE], minlength=PLANE)
        self._worth = merged + np.where(kind & WORD, 0.01, 0.0001)

    def visit(self, step: Step) -> None:
        match step:
            case Rewrite():
                self.flags &= step.actions.below(PLANE) == Rewrite.KEEP
            case NormalForm():
                self.flags &= (step.may_change | step.combining_class).below(PLANE) == 0
                self.only_at_end |= step.composes
            case steps.Strip():
                pass
            case steps.Prepend():
                self.flags &= step.only_first or not self._was_split
                self._leave_out(step.prefix)
            case steps.Replace():
                self._pattern(step.matcher, may_absorb=False)
            case steps.Split():
                self._pattern(step.matcher, may_absorb=True)
                self._was_split = True
                self.may_be_dropped |= step.drops is not None
            case Clusters() | LongestRule() | steps.SpellBytes():
                self.flags[:] = False
            case _:
                assert_never(step)

    def _leave_out(self, text: str) -> None:
        chars = code_points(text)
        self.flags[chars[chars < PLANE]] = False

    def _pattern(self, matcher: steps.Matcher, may_absorb: bool) -> None:
        matches = Matches(matcher.dfa) if matcher.dfa else None
        if not matches or not matches.can_be_cut:
            self.flags[:] = False
            return
        class_of = matches.class_of.below(PLANE)
        worth = np.bincount(class_of, self._worth * self.flags, matches.count)
        chosen, absorbed = matches.never_read, np.zeros(matches.count, bool)
        for number in np.argsort(-worth)[: np.count_nonzero(worth) * may_absorb]:
            absorbed[number] = True
            absorbed[number] = matches.absorbs(absorbed)
        if worth[absorbed].sum() > worth[chosen].sum():
            chosen, self.only_at_end = absorbed, True
        self.flags &= chosen[class_of]
