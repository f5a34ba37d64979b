"""Builds the metrics that the user chose, with their options and thresholds."""

import copy
import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from pydantic import TypeAdapter, ValidationError

from uaef.errors import UsageError
from uaef.guard import setting_up
from uaef.metrics import Metric, MetricRegistry
from uaef.metrics.base import checked_threshold, reported_name
from uaef.metrics.registry import check_declaration
from uaef.plugins.known import KNOWN_PLUGINS
from uaef.plugins.manager import CORE

MetricChoice = str | Metric | type[Metric]
Tables = Mapping[str, Mapping[str, Any]]


class Selection:
    """Options come from `tables` (the configuration file), then from `assignments` (`--set`)."""

    def __init__(self, registry: MetricRegistry, tables: Tables, assignments: Tables) -> None:
        self._registry = registry
        self._groups = {entry.metric.option_group for entry in registry.registrations.values()}
        self._declared = {
            self._declared_name(name, table["use"]): table
            for name, table in tables.items()
            if "use" in table
        }
        self._tables = {
            self._canonical(name): table
            for name, table in tables.items()
            if "use" not in table and not self._belongs_to_absent_plugin(name)
        }
        self._assignments: dict[str, dict[str, str]] = {}
        for name, options in assignments.items():
            self._assignments.setdefault(self._canonical(name), {}).update(options)

    def choose(
        self, metrics: Iterable[MetricChoice], suites: Iterable[str]
    ) -> list[tuple[Metric, bool]]:
        """Each metric, and whether the user named it."""
        named: dict[str, MetricChoice] = {}
        for choice in metrics:
            name = self._canonical(choice) if isinstance(choice, str) else _name_of(choice)
            if name in named and isinstance(choice, Metric) and named[name] is not choice:
                raise UsageError(f"{name} is given twice. Give one of them a name= of its own.")
            if not isinstance(named.get(name), Metric):
                named[name] = choice
        rest = [self._canonical(name) for suite in suites for name in self._registry.suite(suite)]
        if not named and not rest:
            rest = self._default_names()
        choices = {name: named.get(name, name) for name in [*named, *rest]}
        chosen = [(self._build(choice), name in named) for name, choice in choices.items()]
        used = {*choices, *(metric.option_group for metric, _ in chosen)}
        if idle := [name for name in self._assignments if name not in used]:
            raise UsageError(f"--set names {idle[0]}, which this run does not include.")
        return chosen

    def apply_thresholds(self, metrics: list[Metric], thresholds: Mapping[str, Any]) -> None:
        """A metric's own threshold wins over its dimension's."""
        if not isinstance(thresholds, Mapping):
            raise UsageError("thresholds must map each metric or dimension to a figure.")
        titles = {*self._registry.names_by_dimension(), *(m.dimension for m in metrics)}
        dimensions = {_folded(title): title for title in titles}
        own = {alias: m.reported_name for m in metrics for alias in (m.name, m.reported_name)}
        by_dimension, by_metric = {}, {}
        for key, given in thresholds.items():
            threshold = checked_threshold(key, given)
            if key not in own and _folded(key) in dimensions:
                by_dimension[_folded(key)] = threshold
                continue
            try:
                by_metric[own.get(key) or _unprefixed(key, own) or self._canonical(key)] = threshold
            except UsageError as error:
                raise UsageError(f"{error} The dimensions: {', '.join(sorted(titles))}.") from None
        for metric in metrics:
            general = by_dimension.get(_folded(metric.dimension), metric.threshold)
            metric.threshold = by_metric.get(metric.reported_name, general)

    def _default_names(self) -> list[str]:
        return [
            name
            for name, entry in sorted(self._registry.registrations.items())
            if entry.plugin == CORE and entry.metric.name.startswith("code_")
        ]

    def _build(self, choice: MetricChoice) -> Metric:
        if isinstance(choice, Metric):
            return copy.copy(choice)  # thresholds are set on it, and it is the caller's
        name = self._canonical(choice) if isinstance(choice, str) else reported_name(choice)
        options: dict[str, Any] = {}
        if name in self._declared:
            options = {**self._declared[name], "name": name}
            cls = self._registry.get(options.pop("use"))
        else:
            cls = self._registry.get(name) if isinstance(choice, str) else choice
        scopes = (cls.option_group or "", name)
        for scope in scopes:
            options |= self._tables.get(scope, {})
        for scope in scopes:
            for option, text in self._assignments.get(scope, {}).items():
                options[option] = _typed(cls, option, text)
        threshold = options.pop("threshold", None)  # a metric's own __init__ may not take it
        with setting_up(name):
            try:
                metric = cls(**options)
            except TypeError as error:
                raise UsageError(f"{name} cannot be built from its options: {error}.") from None
        if threshold is not None:
            metric.threshold = checked_threshold(name, threshold)
        return metric

    def _declared_name(self, name: str, use: Any) -> str:
        prefix = self._registry.get(str(use)).name.partition("_")[0] + "_"
        full = prefix + name.removeprefix(prefix)
        if {name, full} & self._registry.registrations.keys():
            raise UsageError(f"[metrics.{name}] declares a metric under a name that is taken.")
        return full

    def _canonical(self, name: str) -> str:
        if name in self._groups or name in self._declared:
            return name
        return _unprefixed(name, {n: n for n in self._declared}) or reported_name(
            self._registry.get(name)
        )

    def _belongs_to_absent_plugin(self, name: str) -> bool:
        """Disabling a plugin must not make the configuration file wrong."""
        enabled = {plugin.info.name for plugin in self._registry.plugins.enabled()}
        return any(
            known.name not in enabled
            and {name, name.partition("_")[2]} & {known.name, *known.metrics}
            for known in KNOWN_PLUGINS
        )


def _name_of(choice: Metric | type[Metric]) -> str:
    check_declaration(type(choice) if isinstance(choice, Metric) else choice)
    return reported_name(choice)


def _unprefixed(name: str, names: Mapping[str, str]) -> str | None:
    found = {target for full, target in names.items() if full.partition("_")[2] == name}
    return found.pop() if len(found) == 1 else None


def _folded(dimension: str) -> str:
    return "".join(filter(str.isalnum, dimension.casefold()))


def _typed(cls: type[Metric], option: str, text: str) -> Any:
    """Read a `--set` value as the option's own type: as text, as JSON, or as a list `a,b`."""
    readings: list[Any] = [text]
    with suppress(ValueError):
        readings.append(json.loads(text))
    readings.append([part.strip() for part in text.split(",") if part.strip()])
    field = cls.Options.model_fields.get(option)
    wanted: TypeAdapter[Any] = TypeAdapter((field and field.annotation) or float)
    for reading in readings:
        with suppress(ValidationError):
            return wanted.validate_python(reading)
    return text
