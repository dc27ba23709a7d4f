"""Code Llama's infilling: a text with the marker becomes a pair, in a template of its own."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from isotok.tokenizer.encoding import Encoding


def applies(tok: Encoding, text: object, pair: object, literal: bool) -> bool:
    marker = tok._settings["infilling_marker"]
    return (
        bool(marker and isinstance(text, str) and pair is None and marker in text) and not literal
    )


def rearranged(tok: Encoding, text: str, framed: bool) -> tuple[Encoding, str, str | None]:
    """The tokenizer, the text and its pair. A `framed` template has bos and eos as well."""
    marker = tok._settings["infilling_marker"]
    prefix, *suffixes = text.split(marker)
    if len(suffixes) > 1:
        raise ValueError(
            f"the text holds {marker} {len(suffixes)} times, and infilling takes one; "
            "pass literal=True for plain text"
        )
    if not suffixes[0]:
        return tok, prefix, None
    return tok._variant("infilling" if framed else "bare infilling"), f" {prefix}", suffixes[0]
