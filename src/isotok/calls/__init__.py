"""The work behind a Tokenizer's methods: check the arguments, ask the engine, shape results."""
