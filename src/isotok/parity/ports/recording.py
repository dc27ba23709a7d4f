"""What a port wrote on a device: a line for each input."""

from collections.abc import Iterator, Sequence

from isotok.parity.lines import numbered_lines
from isotok.parity.ports import Answer, Breakdown, Port, answer_in, parsed
from isotok.parity.vectors import FORMAT
from isotok.spec.problems import shown


class Recording(Port):
    """A line that names its "text" may stand anywhere. The others answer the inputs in order."""

    cannot_shrink = "a recording cannot be asked about other texts"

    def __init__(self, path: str) -> None:
        self.name = path
        self._by_text: dict[str, Answer] = {}
        in_order = []
        for number, line in numbered_lines(path):
            value = parsed(line)
            keys = value if isinstance(value, dict) else {}
            if keys.get("format") == FORMAT:
                continue
            try:
                answer = answer_in(value)
            except ValueError as error:
                raise ValueError(f"{path}, line {number}: found {shown(line)}, {error}") from None
            if isinstance(keys.get("text"), str):
                self._by_text[keys["text"]] = answer
            else:
                in_order.append(answer)
        self._in_order = iter(in_order)

    def answers(self, texts: Sequence[str]) -> Iterator[Answer]:
        for text in texts:
            answer = self._by_text[text] if text in self._by_text else next(self._in_order, None)
            if answer is None:
                raise Breakdown("the recording has no answer to this input")
            yield answer

    def finish(self) -> None:
        if next(self._in_order, None) is not None:
            raise Breakdown(
                "the recording has more answers than there are inputs; name the file that the "
                "device read with --vectors"
            )
