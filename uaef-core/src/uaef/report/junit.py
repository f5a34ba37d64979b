"""A run as JUnit XML: a suite for each metric, with a test for each conversation."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from uaef.models import MetricScore, Status
from uaef.runs import Run, SharedRun
from uaef.stats import Summary

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_GATE_TAGS = {"passed": None, "failed": "failure", "undecided": "error"}


class _Test(NamedTuple):
    name: str
    tag: str | None
    """None when it passed."""
    message: str


def junit_lines(run: Run, summary: Summary, *, show_contact_details: bool = False) -> Iterator[str]:
    run = SharedRun(run, show_contact_details=show_contact_details)
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield '<testsuites name="uaef">'
    ids = {record.position: record.id for record in run.conversations()}
    for name, metric in summary.metrics.items():
        scores = (each for each in run.scores_of(name) if each[0] in ids)
        tests = [_test(ids[place], score, metric.info.threshold) for place, score in scores]
        yield _suite(name, tests)
    if summary.gates:
        yield _suite(
            "gates",
            [_Test(g.gate, _GATE_TAGS[g.status], run.text(g.reason)) for g in summary.gates],
        )
    missing = [_Test(problem.file, "error", str(problem)) for problem in run.problems()]
    if summary.stopped:
        missing.append(_Test("The run finished", "error", run.text(summary.stopped)))
    if missing:
        yield _suite("input", missing)
    yield "</testsuites>"


def _test(name: str, score: MetricScore, threshold: float | None) -> _Test:
    if score.status is Status.SCORED:
        message = f"Scored {score.figure_beside(threshold)}. {score.reason}"
        return _Test(name, None if score.passed else "failure", message)
    if score.status is Status.UNDECIDED:  # CI would show a skip as green
        return _Test(name, "error", f"Undecided. {score.reason}")
    return _Test(name, "skipped" if score.status is Status.SKIPPED else "error", score.reason)


def _suite(name: str, tests: Sequence[_Test]) -> str:
    tags = Counter(test.tag for test in tests)
    suite = Element(
        "testsuite",
        name=name,
        tests=str(len(tests)),
        failures=str(tags["failure"]),
        errors=str(tags["error"]),
        skipped=str(tags["skipped"]),
    )
    for test in tests:
        case = SubElement(suite, "testcase", classname=name, name=test.name)
        if test.tag:
            SubElement(case, test.tag, message=test.message)
    indent(suite)
    return _NOT_XML.sub("\ufffd", tostring(suite, encoding="unicode"))
