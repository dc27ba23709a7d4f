"""When a local file was last changed, by a clock that tools which keep file times leave alone."""

import os
import sys

if sys.platform == "win32":
    import ctypes
    import msvcrt
    from ctypes import wintypes

    _TICKS_BEFORE_1970 = 116_444_736_000_000_000  # of 100 ns

    def changed_ns(path: str | os.PathLike[str]) -> int:
        """There, `st_ctime` is the time of creation."""
        info = (ctypes.c_int64 * 5)()  # FILE_BASIC_INFO
        with open(path, "rb") as file:
            handle = wintypes.HANDLE(msvcrt.get_osfhandle(file.fileno()))
            ask = ctypes.windll.kernel32.GetFileInformationByHandleEx
            if not ask(handle, 0, info, ctypes.sizeof(info)):
                raise ctypes.WinError()
        _, _, written, changed, _ = info  # FAT knows only the first
        return int(max(written, changed) - _TICKS_BEFORE_1970) * 100

else:

    def changed_ns(path: str | os.PathLike[str]) -> int:
        return os.stat(path).st_ctime_ns
