"""The results as tables and as the README's chart."""

from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

ONE_THREAD = "one thread"  # of isotok's own
COSTS = ["crowd_processor_time", "crowd_memory"]  # at these jobs, a low ratio is good


class Cell(NamedTuple):
    job: str
    model: str
    corpus: str
    seconds: dict[str, float]  # of isotok, and of each exact peer that was timed

    @property
    def peer(self) -> str:
        return min(self.seconds.keys() - {"isotok"}, key=self.seconds.__getitem__)

    @property
    def ratio(self) -> float:
        ratio = self.seconds[self.peer] / self.seconds["isotok"]
        return 1 / ratio if self.job in COSTS else ratio


def _by_job(cells: list[Cell]) -> dict[str, list[Cell]]:
    jobs = dict.fromkeys(cell.job for cell in cells)
    return {job: [cell for cell in cells if cell.job == job] for job in jobs}


def tables(cells: list[Cell]) -> str:
    """Markdown: every cell with its peer, and then the range of each job."""
    lines, ranges = [], ["", "| job | lowest | median | highest |", "|---|---|---|---|"]
    for job, chosen in _by_job(cells).items():
        corpora = list(dict.fromkeys(cell.corpus for cell in chosen))
        lines += ["", f"| {job} | {' | '.join(corpora)} |", "|---" * (len(corpora) + 1) + "|"]
        for model in dict.fromkeys(cell.model for cell in chosen):
            row = {c.corpus: f"{c.ratio:.2f}× {c.peer}" for c in chosen if c.model == model}
            lines.append(f"| {model} | {' | '.join(row.get(corpus, '') for corpus in corpora)} |")
        ratios = [cell.ratio for cell in chosen]
        ranges.append(f"| {job} | {min(ratios):.2f} | {median(ratios):.2f} | {max(ratios):.2f} |")
    return "\n".join(lines + ranges)


def chart(cells: list[Cell], path: Path) -> None:
    from matplotlib import pyplot, rcParams

    rcParams["svg.fonttype"] = "none"
    cells = [cell for cell in cells if cell.peer != ONE_THREAD]
    contests = {
        "Everyday calls, beside transformers": [c for c in cells if c.peer == "transformers"],
        "Beside the fastest exact peer": [c for c in cells if c.peer != "transformers"],
    }
    contests = {title: chosen for title, chosen in contests.items() if chosen}
    figure, panels = pyplot.subplots(
        1, len(contests), figsize=(11, 4.4), squeeze=False, layout="constrained"
    )
    for panel, (title, chosen) in zip(panels[0], contests.items(), strict=True):
        _draw(panel, _by_job(chosen))
        panel.set_title(title)
    figure.supxlabel("times as fast: a dot for each model and corpus, and the median", fontsize=10)
    figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)


def _draw(panel: Any, jobs: dict[str, list[Cell]]) -> None:
    for place, chosen in enumerate(jobs.values()):
        ratios = [cell.ratio for cell in chosen]
        middle = median(ratios)
        panel.plot(ratios, [place] * len(ratios), "o", color="#1f6fb5", alpha=0.35, markersize=5)
        panel.plot(middle, place, "|", color="black", markersize=13, markeredgewidth=2)
        label = f"{middle:.0f}×" if middle >= 10 else f"{middle:.1f}×"
        panel.text(1.01, place, label, va="center", transform=panel.get_yaxis_transform())
    panel.axvline(1, color="#888888", linewidth=1)
    panel.set(xscale="log", ylim=(len(jobs) - 0.4, -0.6))
    panel.set_yticks(range(len(jobs)), jobs)
    ticks = [tick for tick in (1, 2, 5, 10, 20, 50, 100) if tick < panel.get_xlim()[1]]
    panel.set_xticks(ticks, map(str, ticks))
    panel.minorticks_off()
    panel.spines[["top", "right"]].set_visible(False)
