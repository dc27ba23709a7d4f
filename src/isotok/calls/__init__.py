"""The work behind the methods of a Tokenizer: check the arguments, ask the engine, shape results.

The plainest `encode` and `decode` need none of it, so it is imported on first use.
"""
