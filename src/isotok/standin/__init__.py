"""What the stand-ins for `transformers`, `tokenizers` and `tiktoken` have in common.

A stand-in *adopts* a tokenizer of its library, which stays an object of its own class. `hooks` in
that class hand its calls to isotok, once there is enough `demand`, and pass on those of every other
object. A `patch` adopts each tokenizer that the library makes.
"""

# What isotok raises for a call that it does not take. The library then answers, or raises its own.
DECLINED = (TypeError, ValueError, OverflowError)
