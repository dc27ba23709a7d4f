"""The reference engine: the format in plain Python, one stage a module.

It gives what `tokenizers` 0.23.3 gives, quirks included. Where that library panics or ignores a
limit, it raises `ValueError`. All knowledge of characters comes from `isotok.unicode`.
"""

from isotok.reference.engine import ReferenceEngine

__all__ = ["ReferenceEngine"]
