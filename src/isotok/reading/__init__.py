"""Find the input of a command, and read its documents.

Text is UTF-8. A file's name says how it is read. Only Parquet, Zstandard and URIs need Arrow.
"""
