"""The Spec: a checked tokenizer as frozen dataclasses, named as in the format.

Every reader and the trainer produce one, and nothing after this point reads JSON.
"""

from dataclasses import dataclass

from isotok.spec.added_tokens import AddedToken
from isotok.spec.decoders import Decoder
from isotok.spec.models import Model
from isotok.spec.normalizers import Normalizer
from isotok.spec.pre_tokenizers import PreTokenizer
from isotok.spec.processors import PostProcessor


@dataclass(frozen=True)
class Spec:
    """A pipeline. The ids of `added_tokens` are the real ones: see `added_tokens.numbered`."""

    model: Model
    added_tokens: tuple[AddedToken, ...] = ()
    normalizer: Normalizer | None = None
    pre_tokenizer: PreTokenizer | None = None
    post_processor: PostProcessor | None = None
    decoder: Decoder | None = None
