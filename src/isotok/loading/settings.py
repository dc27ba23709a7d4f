"""What a Tokenizer knows besides its pipeline.

It is plain JSON data, so that it can be stored beside the compiled tables.
"""

from typing import Literal, TypedDict


class AddedTokenFields(TypedDict):
    id: int
    content: str
    single_word: bool
    lstrip: bool
    rstrip: bool
    normalized: bool
    special: bool


class Settings(TypedDict):
    tokenizer_class: str  # the class that `transformers` would use
    rebuilt_parts: list[str]  # the stages of tokenizer.json that this class replaces with others
    model_type: str  # "BPE", "WordPiece", "Unigram" or "WordLevel"
    vocab_size: int  # the attribute of that name
    length: int  # `len(tokenizer)`
    added_tokens: list[AddedTokenFields]
    unflagged_tokens: list[str]  # special ones that were added again as plain, and show as that
    special_tokens: dict[str, str]  # by role, such as "pad_token" or "image_token"; only those set
    extra_special_tokens: list[str]
    special_ids: dict[str, int]  # by content, for both of the above; "" can have none
    model_max_length: int
    model_input_names: list[str]
    padding_side: Literal["left", "right"]
    truncation_side: Literal["left", "right"]
    split_special_tokens: bool
    clean_up_tokenization_spaces: bool
    clean_up_applies: bool  # False for BPE, unless the config insists
    text_fixes: list[str]  # what the class does to decoded text: see `Finishing`
    chat_template: str | dict[str, str] | None
    sanitize_control_tokens: bool  # the default of that argument of `apply_chat_template`
    chat_control_tokens: list[str] | None  # in place of the added tokens that the template spells
    target_overrides: dict[str, str]  # what `text_target` is encoded with, beyond the source's
    # Ids that start with the first of these lose all before the second when specials are skipped.
    prompt_bounds: list[int] | None
    infilling_marker: str | None  # a single text that holds it is rearranged
    groups_ids: bool  # as in CTC, decoding takes a run of one id once, and drops padding
    caveats: list[str]  # what the reader of another format warns of
    refuses_unknown_ids: bool  # in decoding, which otherwise passes over them

    # What `isotok.runtime.edits` must know to make a change without the loading rules.
    awaited_tokens: list[str] | None  # adding one of these changes more; None stands for all
    pad_is_free: bool  # another pad token leaves the added tokens as they are
    resets_flags: bool  # a token that gets a role loses its flags
