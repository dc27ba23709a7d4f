"""Run inputs through a port, then shrink the differences and sort them by cause."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from isotok.parity import blame
from isotok.parity.cases import Case
from isotok.parity.cases.case import spread
from isotok.parity.mistakes import Cause, Mistake, Mistakes
from isotok.parity.ports import Answer, Breakdown, Port, Refusal
from isotok.parity.report import Difference, Report
from isotok.parity.shrinking import shrunk
from isotok.parity.subject import Subject

_STUDIED_PER_CAUSE, _MOST_STUDIED = 25, 250  # the rest are sorted without shrinking
_LONGEST_IMITATED = 4000  # characters; mistakes run on the slow engine


def verify(subject: Subject, cases: Sequence[Case], port: Port) -> Report:
    report = Report(subject, port.name, len(cases))
    differences, agreed = [], []
    try:
        for case, got in zip(cases, port.answers([case.text for case in cases]), strict=True):
            report.answered += 1
            expected = subject.tok.encode(case.text)
            if got == expected:
                agreed.append(case.text)
            else:
                differences.append(Difference(case.feature, case.text, expected, got))
    except Breakdown as error:
        report.breakdown, report.breakdown_text = str(error), cases[report.answered].text
    _Study(report, port, differences, agreed).run()
    if not report.breakdown:
        try:
            port.finish()
        except Breakdown as error:  # its answers are out of step, so the differences mean nothing
            report.breakdown, report.causes = str(error), {}
    return report


class _Study:
    """Takes the shortest differences first: they show one fault at a time."""

    def __init__(
        self, report: Report, port: Port, differences: list[Difference], agreed: list[str]
    ) -> None:
        self._report, self._subject, self._port = report, report.subject, port
        self._differences = sorted(differences, key=lambda difference: len(difference.text))
        self._agreed = agreed
        self._answers: dict[str, Answer] = {each.text: each.got for each in differences}
        rows = [got for got in self._answers.values() if not isinstance(got, Refusal)]
        self._longest = max([*map(len, rows), *report.subject.tok.count(agreed)], default=0)
        self._confirmed: list[Mistake] = []
        self._studied: list[Cause] = []
        self._scores: dict[Mistake, float] = {}

    def run(self) -> None:
        for difference in self._differences:
            cause = self._known_cause(difference)
            guess = cause or self._guess(difference)
            if self._deserves_study(guess, is_sure=cause is not None):
                self._studied.append(guess)
                difference = replace(self._shrunk(difference, cause), studied=True)
                cause = cause or self._known_cause(difference) or self._new_cause(difference)
            self._report.causes.setdefault(cause or guess, []).append(difference)
        self._report.not_shrunk = self._why_not_shrink()

    def _deserves_study(self, cause: Cause, is_sure: bool) -> bool:
        most = 3 if is_sure else _STUDIED_PER_CAUSE
        return len(self._studied) < _MOST_STUDIED and self._studied.count(cause) < most

    def _known_cause(self, difference: Difference) -> Cause | None:
        for mistake in self._confirmed:
            if _imitates(mistake, difference):
                return mistake.cause
        return blame.of_the_row(self._subject, difference.expected, difference.got, self._longest)

    def _new_cause(self, difference: Difference) -> Cause:
        possible = self._mistakes.possible_on(difference.text)
        fitting = [mistake for mistake in possible if _imitates(mistake, difference)]
        ends = difference.text[:2], difference.text[-2:]
        alike = spread([text for text in self._agreed if ends[0] in text or ends[1] in text], 60)
        scores = {each: self._score(each) - self._false_alarms(each, alike) for each in fitting}
        best = max(fitting, key=scores.__getitem__, default=None)
        if best is None or scores[best] < 0:
            return self._guess(difference)
        self._confirmed.append(best)
        return best.cause

    def _score(self, mistake: Mistake) -> float:
        """The differences that it explains, less those that it predicts and the port lacks."""
        if mistake not in self._scores:
            wrong, right = spread(self._differences, 60), spread(self._agreed, 200)
            hits = sum(_imitates(mistake, difference) for difference in wrong)
            misses = self._false_alarms(mistake, right)
            explained = hits * len(self._differences) / len(wrong)
            self._scores[mistake] = explained - misses * len(self._agreed) / max(len(right), 1)
        return self._scores[mistake]

    def _false_alarms(self, mistake: Mistake, agreed: list[str]) -> int:
        short = (text for text in agreed if len(text) <= _LONGEST_IMITATED)
        return sum(mistake.encode(text) != self._subject.ids(text) for text in short)

    def _guess(self, difference: Difference) -> Cause:
        text, got = difference.text[:_LONGEST_IMITATED], difference.got
        assert not isinstance(got, Refusal)  # its cause is always known
        return blame.of_the_text(self._subject, text, difference.expected, got)

    def _shrunk(self, difference: Difference, cause: Cause | None) -> Difference:
        """The text never slips to a fault that is already known to be another."""
        is_opaque = cause is None and len(difference.text) > _LONGEST_IMITATED

        def difference_at(text: str) -> Difference | None:
            expected = self._subject.ids(text)
            got = None if expected is None else self._ask(text)
            if expected is None or got is None or got == expected:
                return None
            return replace(difference, text=text, expected=expected, got=got)

        def still_shows(text: str) -> bool:
            found = difference_at(text)
            return found is not None and (is_opaque or self._known_cause(found) == cause)

        if self._why_not_shrink():
            return difference
        return difference_at(shrunk(difference.text, still_shows)) or difference

    def _ask(self, text: str) -> Answer | None:
        if text not in self._answers and not self._why_not_shrink():
            try:
                (self._answers[text],) = self._port.answers([text])
            except Breakdown as error:
                self._report.breakdown, self._report.breakdown_text = str(error), text
        return self._answers.get(text)

    def _why_not_shrink(self) -> str:
        return "the port broke down" if self._report.breakdown else self._port.cannot_shrink

    @cached_property
    def _mistakes(self) -> Mistakes:
        return Mistakes(self._subject)


def _imitates(mistake: Mistake, difference: Difference) -> bool:
    is_short = len(difference.text) <= _LONGEST_IMITATED
    return is_short and mistake.encode(difference.text) == difference.got
