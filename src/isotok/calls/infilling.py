"""Code Llama's infilling: a text with the marker becomes a pair, in a template of its own."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from isotok.runtime import Runtime


def applies(runtime: Runtime, text: object, pair: object, literal: bool) -> bool:
    marker = runtime.settings["infilling_marker"]
    return (
        bool(marker and isinstance(text, str) and pair is None and marker in text) and not literal
    )


def rearranged(runtime: Runtime, text: str, framed: bool) -> tuple[Runtime, str, str | None]:
    """The runtime, the text and its pair. A `framed` template has bos and eos as well."""
    marker = runtime.settings["infilling_marker"]
    prefix, *suffixes = text.split(marker)
    if len(suffixes) > 1:
        raise ValueError(
            f"the text holds {marker} {len(suffixes)} times, and infilling takes one; "
            "pass literal=True for plain text"
        )
    if not suffixes[0]:
        return runtime, prefix, None
    return runtime.variant("infilling" if framed else "bare infilling"), f" {prefix}", suffixes[0]
