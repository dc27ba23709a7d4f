"""Exactly the token ids of `transformers`, fast."""
