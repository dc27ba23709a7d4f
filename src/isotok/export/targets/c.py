"""A C library with a CMake file."""

from isotok.export import sources


def files(name: str) -> dict[str, bytes]:
    copied = sources.of_binding("c", "isotok.h", "CMakeLists.txt", "port.c", "json.h")
    return copied | {"isotok.cpp": sources.runtime()}
