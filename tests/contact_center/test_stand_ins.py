"""Subclasses with names of their own stand in for containment and resolution."""

from pathlib import Path

from tests.support.cli import uaef
from uaef.runs import record_run
from uaef.stats import calibrate
from uaef_contact_center import ContainmentMetric, ResolutionMetric


class HouseContainment(ContainmentMetric):
    name = "llm_house_containment"

    async def evaluate(self, context):
        if context.trace.trace_id == "handed":
            return self.scored(0, turns_until_handoff=2)
        return self.scored(1)


class HouseResolution(ResolutionMetric):
    name = "llm_house_resolution"

    async def evaluate(self, context):
        return self.scored(0, cause="no_reply", turn=1)


def test_details_report_and_calibration_go_by_the_runs_own_names():
    messages = [{"role": "user", "content": "Help me."}, {"role": "assistant", "content": "No."}]
    chats = [{"id": id_, "messages": messages} for id_ in ("left", "handed")]
    metrics = [HouseResolution(), HouseContainment()]
    record_run(chats, "run.uaef", metrics=metrics, judge="openai:never-asked").close()
    shown, written = uaef("show", "run.uaef", "--details"), uaef("report", "run.uaef")
    assert "failed with" not in shown.stderr + written.stderr
    for text in (shown.stdout, Path("run.html").read_text("utf-8")):
        assert "Who was stranded" in text and "hand-off: median 2" in text
    labels = [
        {"id": "left", "metric": "house_containment", "label": 1},
        {"id": "left", "metric": "house_resolution", "label": 0},
    ]
    rates = calibrate("run.uaef", labels).rates
    assert set(rates) == {"automated", "assisted", "escalated", "stranded"}
    assert not any(rate.disagreements for rate in rates.values())
