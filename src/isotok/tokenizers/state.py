"""A backend's parts at one moment, with the engines that do what it would do."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Any

from tokenizers import Encoding

from isotok.engine import Engine
from isotok.request import SKIP_SPECIAL
from isotok.tokenizers import releases
from isotok.tokenizers.differences import heeding_the_release
from isotok.tokenizers.engines import Pipeline
from isotok.tokenizers.parts import Parts, Refusal, with_stages


class State:
    """It never changes, and results hold on to it. So it holds no plan, which would be a cycle."""

    def __init__(self, pipeline: Pipeline, parts: Parts) -> None:
        self._pipeline, self.parts = pipeline, parts
        self.engine = pipeline.engine(parts, parts.post_processor)
        # No release gives the ids of another format.
        self.encoding_engine = (
            self.engine if pipeline.source else heeding_the_release(self.engine, parts)
        )
        self.decodes = True
        framing = with_stages(post_processor=parts.post_processor)
        self.miscounts_template = parts.template_room != framing.num_special_tokens_to_add(False)
        # By `add_special_tokens`, and by whether there is a pair.
        self.n_sequences = {
            (framed, pair): framing.post_process(
                Encoding(), Encoding() if pair else None, framed
            ).n_sequences
            for framed, pair in product((False, True), repeat=2)
        }

    @cached_property
    def bare_engine(self) -> Engine:
        """Without the post-processor."""
        return self._pipeline.engine(self.parts, b"null")

    def with_special(self, ids: frozenset[int]) -> "State":
        """A copy in which these added tokens are special, too."""
        added = [{**t, "special": True} if t["id"] in ids else t for t in self.parts.added]
        return State(self._pipeline, replace(self.parts, added=added))

    def check_added_tokens(self, backend: Any, decode: Any) -> None:
        """A backend that was changed can be in a state that no file would load as.

        `decode` is the library's own.
        """
        for token in self.parts.added:
            content = token["content"]
            if self.parts.model.source.token_to_id(content) not in (None, token["id"]):
                raise Refusal(f"its model has another id for the added token {content!r}")
            if backend.id_to_token(token["id"]) == self.engine.token(token["id"]):
                continue
            if not releases.keeps_old_spellings():
                raise Refusal(
                    f"the backend still spells the added token {content!r} by earlier rules; "
                    "assign its normalizer again to renew that"
                )
            self.decodes = False
        ids = [token["id"] for token in self.parts.added]
        with suppress(ValueError):  # where the backend's decoder would panic
            if self.decodes and self.engine.decode(ids, SKIP_SPECIAL) != decode(backend, ids, True):
                raise Refusal("the backend skips other special tokens than those that it lists")
