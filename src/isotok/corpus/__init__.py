"""Turn a data set into token shards: blocks become tables of Arrow, which the kernel encodes.

The input is divided into *units*, which can be read independently: a part of a large file, or
many small files. A unit is read in *blocks* of about a megabyte, which fill one *shard* after
another.

Invariant: where units, blocks and shards begin depends on the input and the options alone. So a
shard is the same whichever thread, machine or attempt writes it, and any work may be done twice.
"""
