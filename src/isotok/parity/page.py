"""A trace as one HTML page that needs no other file and runs no script."""

from collections.abc import Iterator
from html import escape
from importlib.resources import files
from string import Template

from isotok.parity.spelling import counted, escaped, is_invisible, quoted
from isotok.parity.trace import Part, Stage, Token, Trace

_COLOURS = 6  # the classes c0 to c5 of page.html


def page(trace: Trace) -> str:
    template = Template((files("isotok.parity") / "page.html").read_text(encoding="utf-8"))
    return template.substitute(
        model=escape(trace.model),
        summary=f"{counted(len(trace.text), 'character')}, {counted(len(trace.tokens), 'token')}",
        text="".join(_coloured_input(trace)),
        stages="\n".join(map(_stage, trace.stages)),
        ids=", ".join(str(token.id) for token in trace.tokens),
        decoded=_visible(trace.decoded, breaks=True),
    )


def _visible(text: str, breaks: bool = False) -> str:
    """Invisible characters are spelled out, so none can reorder or hide what is around it."""
    return "".join(
        f'<i dir="ltr">{escaped(char)}</i>' + ("\n" if breaks and char == "\n" else "")
        if is_invisible(char)
        else escape(char)
        for char in text
    )


def _coloured_input(trace: Trace) -> Iterator[str]:
    """Plain inline spans, so that Arabic still joins and right-to-left text keeps its order."""
    done = 0
    for index, (start, stop, tokens) in enumerate(_groups(trace.tokens)):
        title = escape(" ".join(f"{quoted(token.string)}={token.id}" for token in tokens))
        kind = f"c{index % _COLOURS}" + (" several" if len(tokens) > 1 else "")
        yield _visible(trace.text[done:start], breaks=True)
        yield f'<span class="{kind}" title="{title}">'
        yield _visible(trace.text[start:stop], breaks=True) + "</span>"
        done = stop
    yield _visible(trace.text[done:], breaks=True)


def _groups(tokens: list[Token]) -> list[tuple[int, int, list[Token]]]:
    """Tokens that share a character, as its bytes do, make one span."""
    groups: list[tuple[int, int, list[Token]]] = []
    for token in tokens:
        if token.span is None:
            continue
        start, stop = token.span
        if groups and start < groups[-1][1]:
            first, last, members = groups.pop()
            groups.append((first, max(last, stop), [*members, token]))
        else:
            groups.append((start, stop, [token]))
    return groups


def _stage(stage: Stage) -> str:
    chips = " ".join(_chip(index, part) for index, part in enumerate(stage.parts))
    work = "".join(
        f"<dt><bdi>{_visible(piece)}</bdi></dt>"
        + "".join(f'<dd><bdo dir="ltr">{escape(move)}</bdo></dd>' for move in moves)
        for piece, moves in stage.work
    )
    return (
        f"<section><h2>{stage.role} <small>{escape(stage.detail)}</small></h2>"
        f'<p class="parts">{chips or "nothing"}</p>'
        + (f"<details><summary>Piece by piece</summary><dl>{work}</dl></details>" if work else "")
        + "</section>"
    )


def _chip(index: int, part: Part) -> str:
    id = "" if part.id is None else f"<sub>{part.id}</sub>"
    return f'<span class="chip c{index % _COLOURS}"><bdi>{_visible(part.text)}</bdi>{id}</span>'
