"""A Swift package around the C library."""

from isotok.export import sources

_BINDING = sources.KERNEL / "bindings" / "swift"


def files(name: str) -> dict[str, bytes]:
    paths = [_BINDING / "Package.swift", *sorted(_BINDING.glob("Sources/*/*.swift"))]
    own = sources.of_binding("swift", *(path.relative_to(_BINDING).as_posix() for path in paths))
    return own | {
        "Sources/CIsotok/include/isotok.h": sources.read("bindings/c/isotok.h"),
        "Sources/CIsotok/isotok.cpp": sources.runtime(),
    }
