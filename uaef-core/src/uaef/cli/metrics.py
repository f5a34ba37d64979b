"""`uaef metrics`."""

from typing import Any

import click

from uaef.cli.console import aligned, say, say_json
from uaef.metrics import Metric, Phase, default_registry


@click.command()
@click.argument("name", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def metrics(name: str | None, as_json: bool) -> None:
    """List the installed metrics and suites, or describe the metric NAME and its options."""
    registry = default_registry()
    wanted = registry.get(name) if name else None
    rows = [
        _describe(listed, entry.metric, entry.plugin)
        for listed, entry in registry.registrations.items()
        if wanted in (None, entry.metric)
    ]
    rows.sort(key=lambda row: (row["dimension"], row["name"]))
    if as_json:
        say_json(rows)
        return
    columns = ["name", "cost", "dimension", "phase", "owner", "needs"]
    cells = [[", ".join(row[c]) if c == "needs" else row[c] for c in columns] for row in rows]
    say(aligned([[column.upper() for column in columns], *cells]))
    if wanted:
        say(f"\n{wanted.description}\n")
        say(aligned([["OPTION", "DEFAULT", "MEANING"], *_options(wanted)]))
    else:
        say("\nCost: code is free; embed uses an encoder; llm uses a judge.")
        say(f"Suites: {', '.join(sorted(registry.suites()))}")
        say("`uaef metrics NAME` shows a metric's options.")


def _describe(name: str, metric: type[Metric], owner: str | None) -> dict[str, Any]:
    return {
        "name": name,
        "cost": metric.name.partition("_")[0],
        "dimension": metric.dimension,
        "phase": Phase(metric.phase).value,
        "needs": metric.described_needs(),
        "owner": owner or "",
        "description": metric.description,
    }


def _options(metric: type[Metric]) -> list[list[str]]:
    return [["threshold", str(metric.threshold), "The lowest score that passes."]] + [
        [
            option,
            "(required)"
            if field.is_required()
            else repr(field.get_default(call_default_factory=True)),
            field.description or "",
        ]
        for option, field in metric.Options.model_fields.items()
    ]
