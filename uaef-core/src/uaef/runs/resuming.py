"""What is left to do in a run that was cut short."""

from dataclasses import dataclass, field
from pathlib import Path

from uaef.errors import UsageError
from uaef.models import MetricScore, Status, Usage
from uaef.runs.records import RunInfo
from uaef.runs.run import Run


@dataclass
class EarlierWork:
    finished: set[int] = field(default_factory=set)
    kept: dict[int, dict[str, MetricScore]] = field(default_factory=dict)
    """By position, the good scores of the conversations that also have an error."""
    usage: Usage | None = None


def take_up(path: Path, info: RunInfo) -> EarlierWork:
    """Refuses unless the stored run is the one that `info` describes."""
    with Run(path) as run:
        # What is already stored stays as it was masked.
        info.settings["masking"] = run.info.settings.get("masking")
        _check_alike(path, run.info, info)
        info.created_at = run.info.created_at
        failed = {
            observation.position
            for metric in run.info.metrics
            for observation in run.observations(metric.name)
            if observation.status is Status.ERROR
        }
        finished = {record.position for record in run.conversations()} - failed
        kept = {position: _without_errors(run.scores(position)) for position in failed}
        return EarlierWork(finished, kept, run.info.usage)


def _without_errors(scores: dict[str, MetricScore]) -> dict[str, MetricScore]:
    return {name: score for name, score in scores.items() if score.status is not Status.ERROR}


def _check_alike(path: Path, stored: RunInfo, wanted: RunInfo) -> None:
    differences = [
        name for name in wanted.settings if stored.settings.get(name) != wanted.settings[name]
    ]
    if stored.input_fingerprint is None or stored.input_fingerprint != wanted.input_fingerprint:
        differences.append("the input")
    before, now = ({metric.name: metric for metric in info.metrics} for info in (stored, wanted))
    if before.keys() != now.keys():
        differences.append("the choice of metrics")
    differences += [
        f"{name}'s {field}"
        for name in now
        for field in ("version", "options", "threshold", "judge", "named")
        if name in before
        and now[name].kind != "rate"
        and getattr(before[name], field) != getattr(now[name], field)
    ]
    differences += [
        f"{package}'s version (it was {version})"
        for package, version in stored.packages.items()
        if wanted.packages.get(package, version) != version
    ]
    if differences:
        raise UsageError(
            f"{path} cannot be resumed, because these differ: {', '.join(differences)}. "
            "Repeat the first command with --resume added, or choose another --out."
        )
