"""Give a changed table file the size and checksum that src/kernel/api/table_file.hpp asks for."""

import struct

import numpy as np

HEADER = 64
_SIZE, _ODD = 24, np.uint64(0x9E3779B97F4A7C15)


def resealed(file):
    file = bytearray(file + bytes(-len(file) % 64))
    lanes = np.arange(1, 9, dtype=np.uint64)
    for words in np.frombuffer(file, np.uint64, offset=HEADER).reshape(-1, 8):
        lanes = _mixed(lanes, words)
    checksum = np.zeros(1, np.uint64)
    for lane in lanes:
        checksum = _mixed(checksum, lane)
    struct.pack_into("<QQ", file, _SIZE, len(file), int(checksum[0]))
    return bytes(file)


def _mixed(sums, words):
    product = (sums ^ words) * _ODD
    return product << np.uint64(29) | product >> np.uint64(35)
