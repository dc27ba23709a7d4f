"""A port in any language: a process that reads a line of JSON for each text and writes one back."""

import os
import shlex
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import IO, Self

from isotok.parity.lines import as_line
from isotok.parity.ports import Answer, Breakdown, Port, answer_in, parsed
from isotok.spec.problems import shown

_LONGEST_LINE = 2**26
_SECONDS_TO_EXIT = 2.0
_SECONDS_OF_SILENCE = 3.0
_LAST_WORDS_BYTES = 1000
_WINDOWS_EXCEPTIONS = 0xC0000000


def _words_of(command: str) -> list[str]:
    """As a shell splits it. On Windows a backslash is part of a path."""
    words = shlex.shlex(command, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if sys.platform == "win32":
        words.escape = ""
    return list(words)


def _kill_with_children(process: subprocess.Popen[bytes]) -> None:
    """The command may be a launcher, with the port as its child."""
    with suppress(OSError):
        if sys.platform != "win32":
            os.killpg(process.pid, signal.SIGKILL)
        elif process.poll() is None:
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)


class Command(Port):
    """Threads do the writing and reading, so that a full pipe never blocks either side."""

    def __init__(self, command: str, timeout: float) -> None:
        self.name, self._timeout, self._has_answered = command, timeout, False
        try:
            self._words = _words_of(command)
        except ValueError as error:
            raise ValueError(f"cannot split the command {command!r}: {error}") from None
        if not self._words:
            raise ValueError("the command is empty")
        self._inputs: SimpleQueue[bytes] = SimpleQueue()  # in both, b"" is the end
        self._outputs: SimpleQueue[bytes] = SimpleQueue()

    def __enter__(self) -> Self:
        self._errors = tempfile.TemporaryFile()
        pipe = subprocess.PIPE
        try:
            self._process = subprocess.Popen(
                self._words, stdin=pipe, stdout=pipe, stderr=self._errors, start_new_session=True
            )
        except OSError as error:  # on Windows it does not name the program
            raise OSError(error.errno, os.strerror(error.errno or 0), self._words[0]) from None
        Thread(target=self._write, args=[self._process.stdin], daemon=True).start()
        Thread(target=self._read, args=[self._process.stdout], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._inputs.put(b"")
        _kill_with_children(self._process)
        self._process.kill()
        self._process.wait()
        self._errors.close()

    def answers(self, texts: Sequence[str]) -> Iterator[Answer]:
        for text in texts:
            self._inputs.put(as_line({"text": text}).encode())
        for _ in texts:
            line = self._next_line()
            try:
                answer = answer_in(value := parsed(line))
            except ValueError as error:
                printed = shown(line.decode(errors="replace").rstrip())
                advice = "" if isinstance(value, dict) else "; logs belong on standard error"
                raise self._breakdown(f"it printed {printed}, {error}{advice}") from None
            self._has_answered = True
            yield answer

    def finish(self) -> None:
        self._inputs.put(b"")
        with suppress(Empty):
            if self._outputs.get(timeout=_SECONDS_TO_EXIT):
                raise self._breakdown("it printed more lines than it was given inputs")

    def _next_line(self) -> bytes:
        """A silent port may be waiting for its input to end, so that is tried before giving up."""
        patience = min(self._timeout / 2, _SECONDS_OF_SILENCE if self._has_answered else 1e9)
        try:
            line = self._outputs.get(timeout=patience)
        except Empty:
            self._inputs.put(b"")
            self.cannot_shrink = "the port fell silent, so its input was closed; flush each line"
            try:
                line = self._outputs.get(timeout=self._timeout - patience)
            except Empty:
                raise self._breakdown(
                    f"it gave no answer for {self._timeout:g} s: it hangs, or needs a longer "
                    "--timeout"
                ) from None
        if not line:
            raise self._breakdown(self._how_it_ended())
        return line

    def _how_it_ended(self) -> str:
        try:
            status = self._process.wait(_SECONDS_TO_EXIT)
        except subprocess.TimeoutExpired:
            return "it closed its output"
        if status < 0:
            return f"it crashed with signal {-status} ({signal.strsignal(-status)})"
        if status >= _WINDOWS_EXCEPTIONS:
            return f"it crashed with exception 0x{status:X}"
        return f"it exited with status {status}"

    def _breakdown(self, problem: str) -> Breakdown:
        self._errors.seek(max(0, self._errors.seek(0, os.SEEK_END) - _LAST_WORDS_BYTES))
        last_words = self._errors.read().decode(errors="replace").strip()
        return Breakdown(problem + (f"\nstandard error ends:\n{last_words}" if last_words else ""))

    def _write(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:  # the reader reports a port that has gone
            while line := self._inputs.get():
                pipe.write(line)
                pipe.flush()

    def _read(self, pipe: IO[bytes]) -> None:
        with pipe:
            while line := pipe.readline(_LONGEST_LINE):
                if line.strip():
                    self._outputs.put(line)
                if len(line) == _LONGEST_LINE:
                    break
        self._outputs.put(b"")
