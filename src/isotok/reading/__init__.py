"""The one way in which `count`, `chunk`, `train` and `corpus` read input.

`finding` turns arguments into files, `kinds` tells them apart, and `readers` has a reader for each.
Only Parquet, Zstandard and URIs need Arrow, which is imported when one of them is met.
"""
