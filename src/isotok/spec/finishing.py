"""What a tokenizer's class or format does in decoding, besides running the decoder."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finishing:
    # Ids that start with the first of these lose all before the second when specials are skipped.
    prompt_bounds: tuple[int, ...] = ()
    groups_ids: bool = False  # as in CTC, a run of one id counts once, and `blank_id` not at all
    blank_id: int | None = None
    refuses_unknown_ids: bool = False
    text_fixes: tuple[str, ...] = ()  # names in `isotok.reference.text_fixes`


NOTHING = Finishing()
