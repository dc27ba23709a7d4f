"""The one way in which `count`, `chunk`, `train` and `corpus` read input.

`finding` turns arguments into files, each of a kind, and `readers` has the reader for each kind.
Only Parquet, Zstandard and URIs need Arrow, which is imported when one of them is met.
"""
