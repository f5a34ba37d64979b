"""The queues of the review mode. Nothing in them tells a verdict."""

import re
import shlex
import sqlite3
from contextlib import suppress
from hashlib import sha256
from itertools import accumulate
from random import Random

from uaef.errors import UsageError
from uaef.report.chat import Data
from uaef.report.exports.sheet import to_label
from uaef.report.exports.spreadsheet import csv_line
from uaef.report.html.selection import Selection
from uaef.report.html.survey import Survey
from uaef.report.text import cut
from uaef.runs import Run, SharedRun
from uaef.stats import Sample, draw_sample
from uaef.stats.labels import COLUMNS, QUEUE, REFERENCE, anonymous_reference, references
from uaef.stats.sampling import DEFAULT_PRECISION, kept_sample
from uaef.wording import counted

_LONGEST_ID = 1_000  # a longer one is still found, by its reference
_UNWRITABLE = (UsageError, OSError, sqlite3.OperationalError)


def sample_to_review(run: Run) -> tuple[Sample | None, list[str]]:
    """The recorded sample or else a new one, and what to tell the user about it."""
    if run.selection:  # a sample is drawn from the whole run
        return None, []
    kept = kept_sample(run)
    if kept and kept.conversations == len(run):
        if kept.ranges and run.checks():  # the same order, with a forecast that knows the labels
            with suppress(*_UNWRITABLE):
                kept = draw_sample(run, len(kept.ids), kept.metrics)
        return kept, []
    try:
        if kept:
            drawn = draw_sample(run, len(kept.ids), kept.metrics)
        else:
            drawn = draw_sample(run, precision=DEFAULT_PRECISION)
    except _UNWRITABLE as error:
        return None, [f"There is no random sample to review, as none could be recorded: {error}"]
    size = counted(len(drawn.ids), "conversation")
    why = "The run has grown since its sample was drawn. " if kept else ""
    return drawn, [f"{why}Drew a random sample of {size} to review, and recorded it in the run."]


def review(run: SharedRun, sample: Sample | None, survey: Survey, selection: Selection) -> Data:
    """Where a queue does not fit, the page holds its leading part, which is random too."""
    sampled = [(p, to_label(run.stored, sample, p)) for p in sample.positions] if sample else []
    names = references(run, {*dict(sampled), *survey.undecided})
    for record in run.stored.at(names).values():
        if record.id != run.by_position[record.position].id:
            names[record.position] = anonymous_reference(run, record.position)
    # A label from the other queue stays unseen: it would tell that the judge was unsure.
    given = {
        (check.position, check.metric): "n/a" if check.score is None else f"{check.score:g}"
        for check in run.checks()
        if check.source == "label" and check.draw
    }

    def item(asked: tuple[int, list[str]]) -> Data:
        position, metrics = asked
        id_ = cut(survey.records[position].id, _LONGEST_ID)
        questions = [
            {"metric": name, "cells": csv_line([id_, name]), "given": given.get((position, name))}
            for name in metrics
        ]
        return selection.hold(position) | {"ref": names[position], "questions": questions}

    drawn = [(position, metrics) for position, metrics in sampled if metrics]
    undecided = sorted(survey.undecided.items())
    Random(0).shuffle(undecided)
    identity = f"{run.info.created_at.isoformat()} {run.info.input_fingerprint}"
    return {
        "store": f"uaef-labels-{sha256(identity.encode()).hexdigest()[:16]}",
        "draw": sample and sample.name,
        "header": csv_line([*COLUMNS, REFERENCE, QUEUE]),
        "stem": re.sub(r"\W+", "-", run.text(run.path.stem)),
        "command": f"uaef calibrate {shlex.quote(run.text(run.path.name))} --labels",
        "outlook": sample and _outlook(sample, [bool(metrics) for _, metrics in sampled]),
        "selected": bool(run.selection),
        "descriptions": {metric.name: metric.description for metric in run.info.metrics},
        "queues": {
            "sample": {"total": len(drawn), "items": selection.within(0.4, drawn, item)},
            "undecided": {"total": len(undecided), "items": selection.within(0.1, undecided, item)},
        },
    }


def _outlook(sample: Sample, asked: list[bool]) -> Data:
    """The range to expect, by the number of answered conversations. A skipped one needs none."""
    answered = [0, *accumulate(asked)]
    beyond = max((sample.needed or 0) - len(asked), 0)
    return {
        "wanted": sample.precision,
        "needed": sample.needed and answered[sample.needed - beyond] + beyond,
        "ranges": [[answered[count], half] for count, half in sample.ranges.items()],
    }
