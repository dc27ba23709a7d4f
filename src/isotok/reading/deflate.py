"""gzip and CRC-32: from zlib-ng, which is several times as fast, or else from Python's zlib."""

__all__ = ["GzipFile", "crc32", "error"]

try:
    from zlib_ng.gzip_ng import GzipFile
    from zlib_ng.zlib_ng import crc32, error
except ImportError:
    from gzip import GzipFile  # type: ignore[assignment, unused-ignore]
    from zlib import crc32, error  # type: ignore[assignment, unused-ignore]
