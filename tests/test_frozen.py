"""`frozen` against `dataclass(frozen=True)`."""

from dataclasses import FrozenInstanceError, dataclass, field, replace

import pytest

from isotok.frozen import frozen


def classes(decorator):
    @decorator
    class Point:
        x: int
        y: int = 2
        notes: list = field(default_factory=list, repr=False, compare=False)

    @decorator
    class Named(Point):
        name: str = ""

    return Point, Named


def outcome(use, decorator):
    try:
        return repr(use(*classes(decorator)))
    except (TypeError, FrozenInstanceError) as error:
        return type(error)


@pytest.mark.parametrize(
    "use",
    [
        lambda Point, Named: (Point(1), Named(y=3, x=1), vars(Named(1, name="a"))),
        lambda Point, Named: (Point(1) == Point(1, 2, [3]), Point(1) == Named(1), Point(1) == 1),
        lambda Point, Named: len({Point(1), Point(1, notes=[3]), Point(2), Named(1), Named(1)}),
        lambda Point, Named: (Point(1).notes is Point(1).notes, Named.__match_args__),
        lambda Point, Named: replace(Named(1), name="a"),
        lambda Point, Named: Point(),
        lambda Point, Named: Point(1, x=1),
        lambda Point, Named: Point(1, z=1),
        lambda Point, Named: Point(1, 2, [], 4),
        lambda Point, Named: setattr(Point(1), "x", 2),
        lambda Point, Named: delattr(Point(1), "x"),
    ],
)
def test_it_acts_as_a_frozen_dataclass(use):
    assert outcome(use, frozen) == outcome(use, dataclass(frozen=True))
