"""With ISOTOK_ALTERED=1, `transformers` is as a release that does not exist yet might be."""

import os
from functools import wraps

IS_ALTERED = os.environ.get("ISOTOK_ALTERED") == "1"


def alter():
    """It gets another version, and private methods with other code and results."""
    import transformers

    transformers.__version__ = "5.99.0"
    kind = transformers.TokenizersBackend
    encode_plus, decode = kind._encode_plus, kind._decode

    @wraps(encode_plus)
    def _encode_plus(self, text, *arguments, **options):
        text = text.replace("ferry", "lamp") if isinstance(text, str) else text
        return encode_plus(self, text, *arguments, **options)

    @wraps(decode)
    def _decode(self, *arguments, **options):
        return decode(self, *arguments, **options).replace("r", "R")

    kind._encode_plus, kind._decode = _encode_plus, _decode
