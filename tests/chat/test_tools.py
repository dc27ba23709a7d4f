"""Schemas of Python functions, against those that `transformers` makes."""

import enum
import json
from typing import Any, Literal

import pytest
from support.fixtures import ours, theirs
from transformers.utils import get_json_schema

from isotok.chat.tools import schema_of


class Unit(enum.Enum):
    METRE = "m"
    NONE = 0


def tide(place: str, unit: Unit, days: int | None = None, *, size: Literal["s", 2] = 2) -> float:
    """Look up the tide.

    It may be late.

    Args:
        place (str): A harbour,
            note: or a bay.

            Never a lake. (Choices: [" Kiel", "Brest"])
        unit:
            The unit.
        days: How many
        more days
        size: Größe <b>
        unused: Not an argument.

    Returns:
        The height.
        In metres.

    Raises:
        KeyError: Never.
    """


def shapes(
    a: list[str | int], b: tuple[int, str], c: dict[str, list], d: list[int] | str | None, e: Any
) -> object:
    """Args:
    a: Left out, as the heading comes first.
    Args:
      a: A
      b: B
      c: C
      d: D
      e: E"""


def nothing() -> None:
    """Do nothing. Returns: at once."""


class Keeper:
    def light(self, on: bool = True):
        """Switch the light.

        Args:
            on: Whether on.
        """


@pytest.mark.parametrize("function", [tide, shapes, nothing, Keeper.light, Keeper().light])
def test_schemas(function):
    assert json.dumps(schema_of(function)) == json.dumps(get_json_schema(function))


def test_a_function_is_a_tool():
    call = {"conversation": [{"role": "user", "content": "Tide?"}], "tools": [tide]}
    assert ours("chat-bpe").apply_chat_template(**call) == theirs("chat-bpe").apply_chat_template(
        **call
    )


@pytest.mark.parametrize(
    ("doc", "hints", "words"),
    [
        (None, {"x": int}, "no docstring"),
        ("Do.", {"x": int}, "does not describe x"),
        ("Do.\nArgs:\n x: X", {}, "x has no type hint"),
        ("Do.\nArgs:\n x: X", {"x": set[int]}, "no JSON schema"),
        ("Do.\nArgs:\n x: X", {"x": tuple[int, ...]}, "no JSON schema"),
    ],
)
def test_a_function_that_cannot_be_described_is_named(doc, hints, words):
    def tool(x): ...

    tool.__doc__, tool.__annotations__ = doc, hints
    with pytest.raises(ValueError, match=f"the tool tool: .*{words}"):
        schema_of(tool)
