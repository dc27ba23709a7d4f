"""The results as tables and as the README's chart."""

from pathlib import Path
from typing import NamedTuple


class Cell(NamedTuple):
    job: str
    model: str
    corpus: str
    megabytes: float
    seconds: dict[str, float]  # the best time of isotok and of each exact peer that was timed

    @property
    def peer(self) -> str:
        return min(self.seconds.keys() - {"isotok"}, key=self.seconds.__getitem__)

    @property
    def ratio(self) -> float:
        return self.seconds[self.peer] / self.seconds["isotok"]


def tables(cells: list[Cell]) -> str:
    """Markdown: isotok's speed as a ratio to the fastest exact peer, which is named."""
    lines = []
    for job in dict.fromkeys(cell.job for cell in cells):
        chosen = [cell for cell in cells if cell.job == job]
        present = {cell.corpus for cell in chosen}
        corpora = list(dict.fromkeys(cell.corpus for cell in cells if cell.corpus in present))
        lines += ["", f"| {job} | {' | '.join(corpora)} |", "|---" * (len(corpora) + 1) + "|"]
        for model in dict.fromkeys(cell.model for cell in chosen):
            row = {cell.corpus: _entry(cell) for cell in chosen if cell.model == model}
            lines.append(f"| {model} | {' | '.join(row.get(corpus, '') for corpus in corpora)} |")
    return "\n".join(lines)


def _entry(cell: Cell) -> str:
    entry = f"{cell.ratio:.1f}× {cell.peer}"
    for reference in sorted({"tokenizers", "transformers"} & cell.seconds.keys() - {cell.peer}):
        entry += f", {cell.seconds[reference] / cell.seconds['isotok']:.0f}× {reference}"
    return entry


def chart(cells: list[Cell], path: Path) -> None:
    from matplotlib import pyplot, rcParams

    rcParams["svg.fonttype"] = "none"
    bulk = [cell for cell in cells if cell.job == "bulk"]
    corpora = list(dict.fromkeys(cell.corpus for cell in bulk))
    figure, panels = pyplot.subplots(
        1,
        len(corpora),
        figsize=(12, 4.2),
        sharex=True,
        sharey=True,
        squeeze=False,
        layout="constrained",
    )
    for panel, corpus in zip(panels[0], corpora, strict=True):
        column = [cell for cell in bulk if cell.corpus == corpus]
        places = range(len(column))
        ours = [cell.megabytes / cell.seconds["isotok"] for cell in column]
        theirs = [cell.megabytes / cell.seconds[cell.peer] for cell in column]
        bars = panel.barh([i - 0.2 for i in places], ours, 0.4, color="#1f6fb5", label="isotok")
        panel.bar_label(bars, [f" {cell.ratio:.1f}×" for cell in column], fontsize=8)
        bars = panel.barh(
            [i + 0.2 for i in places], theirs, 0.4, color="#b8b8b8", label="fastest exact peer"
        )
        panel.bar_label(bars, [f" {cell.peer}" for cell in column], fontsize=7, color="#555555")
        panel.set(title=corpus, xlabel="MB/s", yticks=places, ylim=(len(column) - 0.4, -0.6))
        panel.set_yticklabels(cell.model for cell in column)
        panel.margins(x=0.2)
        panel.spines[["top", "right"]].set_visible(False)
    figure.suptitle("Encoding text that was never seen before, on one core")
    figure.legend(
        *panels[0][0].get_legend_handles_labels(), loc="outside upper right", ncols=2, frameon=False
    )
    figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)
