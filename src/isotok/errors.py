"""The error raised for a file that isotok cannot reproduce exactly."""


class SpecError(ValueError):
    """`file` is refused because of the value at `pointer` (RFC 6901; empty for the whole file).

    `problem` gives the value found and what is supported.
    """

    def __init__(self, file: str, pointer: str, problem: str) -> None:
        super().__init__(file, pointer, problem)  # keeps the error picklable
        self.file, self.pointer, self.problem = file, pointer, problem

    def __str__(self) -> str:
        # A pointer is made of the file's keys, which may hold control characters.
        pointer = self.pointer if self.pointer.isprintable() else repr(self.pointer)
        return ": ".join(part for part in (self.file, pointer, self.problem) if part)
