"""Where the pipeline that a class builds is not the one in the file."""

from dataclasses import fields
from typing import Any

from isotok.spec import Spec


def rebuilt_parts(written: Spec, built: Spec) -> list[str]:
    """Among the stages that make the ids of a text. Other steps need not give other ids."""
    parts = "normalizer", "pre_tokenizer", "model"
    return [p for p in parts if _steps(getattr(written, p)) != _steps(getattr(built, p))]


def _steps(stage: Any) -> list[Any]:
    if type(stage).__name__ == "Sequence":
        return [step for each in getattr(stage, fields(stage)[0].name) for step in _steps(each)]
    return [] if stage is None else [stage]
