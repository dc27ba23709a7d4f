"""The input modules of `sentence-transformers`. Each makes arrays of texts in its own way."""
