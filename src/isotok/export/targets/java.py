"""Java classes with their JNI library, and a CMake file for a JDK or for Android's build."""

from isotok.export import sources

_PATTERNS = ("CMakeLists.txt", "*.[ch]pp", "*.pro", "**/*.java", "port/port.sh")


def files(name: str) -> dict[str, bytes]:
    folder = sources.KERNEL / "bindings" / "java"
    paths = sorted(path for pattern in _PATTERNS for path in folder.glob(pattern))
    copied = sources.of_binding("java", *(path.relative_to(folder).as_posix() for path in paths))
    runtime = sources.of_binding("c", "isotok.h", "CMakeLists.txt")
    runtime["isotok.cpp"] = sources.runtime()
    return copied | {f"runtime/{file}": data for file, data in runtime.items()}
