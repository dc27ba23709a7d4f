"""Run inputs through a port, then shrink the differences and sort them by cause."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

from isotok.parity import blame
from isotok.parity.baseline import Baseline
from isotok.parity.cases import Case
from isotok.parity.cases.case import spread
from isotok.parity.comparing import Comparison, compare
from isotok.parity.mistakes import Cause, Mistake, Mistakes
from isotok.parity.ports import Answer, Breakdown, Port, Refusal
from isotok.parity.report import Report
from isotok.parity.shrinking import shrunk
from isotok.parity.subject import Subject

_STUDIED_PER_CAUSE, _MOST_STUDIED = 25, 250  # the rest are sorted without shrinking
_LONGEST_IMITATED = 4000  # characters; mistakes run on the slow engine


def verify(
    subject: Subject, cases: Sequence[Case], port: Port, baseline: Baseline | None = None
) -> Report:
    """What is new is settled on the inputs as they are, before any is shrunk or left unstudied."""
    texts = [case.text for case in cases]
    if baseline:
        baseline.check(subject, texts)
    report = Report(subject, port.name, len(cases))
    try:
        for case, answer in zip(cases, port.answers(texts), strict=True):
            report.answered += 1
            report.comparisons += compare(subject, case, answer)
    except Breakdown as error:
        report.breakdown, report.breakdown_text = str(error), texts[report.answered]
    report.is_complete = not report.breakdown
    is_known = baseline.lists if baseline else lambda _: False
    report.new = [each for each in report.differences if not is_known(each)]
    _Study(report, port, is_known).run()
    if not report.breakdown:
        try:
            port.finish()
        except Breakdown as error:  # its answers are out of step, so the differences mean nothing
            return Report(subject, port.name, len(cases), report.answered, breakdown=str(error))
    report.baseline = baseline.outcome(report.comparisons) if baseline else None
    return report


class _Study:
    """Takes the shortest differences first: they show one fault at a time."""

    def __init__(self, report: Report, port: Port, is_known: Callable[[Comparison], bool]) -> None:
        self._report, self._subject, self._port = report, report.subject, port
        self._is_known = is_known
        self._differences = sorted(report.new, key=lambda difference: len(difference.text))
        self._wrong_ids = [each for each in self._differences if each.part == "ids"]
        rows = [each for each in report.comparisons if each.part == "ids"]
        self._agreed = [each.text for each in rows if not each.differs]
        self._answers: dict[str, Answer] = {}
        lengths = (len(each.got) for each in rows if not isinstance(each.got, Refusal))
        self._longest = max(lengths, default=0)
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

    def _known_cause(self, difference: Comparison) -> Cause | None:
        if difference.part != "ids":
            of_part = blame.of_the_offsets if difference.part == "offsets" else blame.of_the_decoded
            return of_part(self._subject, difference.text, difference.expected, difference.got)
        for mistake in self._confirmed:
            if _imitates(mistake, difference):
                return mistake.cause
        return blame.of_the_row(self._subject, difference.expected, difference.got, self._longest)

    def _new_cause(self, difference: Comparison) -> Cause:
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
            wrong, right = spread(self._wrong_ids, 60), spread(self._agreed, 200)
            hits = sum(_imitates(mistake, difference) for difference in wrong)
            misses = self._false_alarms(mistake, right)
            explained = hits * len(self._wrong_ids) / len(wrong)
            self._scores[mistake] = explained - misses * len(self._agreed) / max(len(right), 1)
        return self._scores[mistake]

    def _false_alarms(self, mistake: Mistake, agreed: list[str]) -> int:
        short = (text for text in agreed if len(text) <= _LONGEST_IMITATED)
        return sum(mistake.encode(text) != self._subject.ids(text) for text in short)

    def _guess(self, difference: Comparison) -> Cause:
        text, got = difference.text[:_LONGEST_IMITATED], difference.got
        assert not isinstance(got, Refusal)  # its cause is always known
        return blame.of_the_text(self._subject, text, difference.expected, got)

    def _shrunk(self, difference: Comparison, cause: Cause | None) -> Comparison:
        """The text never slips to a fault that is already known to be another, or is listed."""
        is_opaque = cause is None and len(difference.text) > _LONGEST_IMITATED

        def difference_at(text: str) -> Comparison | None:
            answer = None if self._subject.ids(text) is None else self._ask(text)
            case = Case(difference.feature, text)
            for found in compare(self._subject, case, answer) if answer else ():
                if found.part == difference.part and found.differs and not self._is_known(found):
                    return found
            return None

        def still_shows(text: str) -> bool:
            found = difference_at(text)
            return found is not None and (is_opaque or self._known_cause(found) == cause)

        if self._why_not_shrink():
            return difference
        text = shrunk(difference.text, still_shows)
        return difference if text == difference.text else difference_at(text) or difference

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


def _imitates(mistake: Mistake, difference: Comparison) -> bool:
    is_short = len(difference.text) <= _LONGEST_IMITATED
    return is_short and bool(mistake.encode(difference.text) == difference.got)
