"""Builds the metrics that the user chose, with their options and thresholds."""

import copy
import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from pydantic import TypeAdapter, ValidationError

from uaef.errors import UsageError
from uaef.guard import setting_up
from uaef.metrics import Metric, MetricRegistry, match_name
from uaef.metrics.base import checked_threshold, reported_name
from uaef.metrics.registry import check_declaration
from uaef.plugins.known import known_plugin
from uaef.plugins.manager import CORE, logger

MetricChoice = str | Metric | type[Metric]
Tables = Mapping[str, Mapping[str, Any]]


class Selection:
    """Options come from `tables` (the configuration file), then from `assignments` (`--set`)."""

    def __init__(self, registry: MetricRegistry, tables: Tables, assignments: Tables) -> None:
        self._registry = registry
        self._declared: dict[str, Mapping[str, Any]] = {}
        for name, table in tables.items():
            if "use" in table and not self._is_switched_off(str(table["use"])):
                self._declared[self._declared_name(name, str(table["use"]))] = table
        self._tables = self._by_metric(
            {n: t for n, t in tables.items() if "use" not in t and not self._is_switched_off(n)}
        )
        self._assignments = self._by_metric(assignments)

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
                named[name] = name if isinstance(choice, str) else choice
        rest = [self._canonical(name) for suite in suites for name in self._registry.suite(suite)]
        if not named and not rest:
            core = (e.metric for e in self._registry.registrations.values() if e.plugin == CORE)
            rest = sorted(reported_name(m) for m in core if m.name.startswith("code_"))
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
        dimensions = set(map(_folded, titles))
        own = {alias: m.reported_name for m in metrics for alias in (m.name, m.reported_name)}
        by_dimension, by_metric = {}, {}
        for key, given in thresholds.items():
            threshold = checked_threshold(key, given)
            if key not in own and _folded(key) in dimensions:
                by_dimension[_folded(key)] = threshold
            elif name := match_name(key, own):
                by_metric[own[name]] = threshold
            elif not self._is_switched_off(key):
                try:
                    self._canonical(key)
                except UsageError as error:
                    listed = ", ".join(sorted(titles))
                    raise UsageError(f"{error} The dimensions: {listed}.") from None
        for metric in metrics:
            general = by_dimension.get(_folded(metric.dimension), metric.threshold)
            metric.threshold = by_metric.get(metric.reported_name, general)

    def _build(self, choice: MetricChoice) -> Metric:
        if isinstance(choice, Metric):
            return copy.copy(choice)  # thresholds are set on it, and it is the caller's
        name = choice if isinstance(choice, str) else reported_name(choice)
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

    def _declared_name(self, name: str, use: str) -> str:
        prefix = self._registry.get(use).name.partition("_")[0] + "_"
        full = prefix + name.removeprefix(prefix)
        if {name.lower(), full.lower()} & self._registry.registrations.keys():
            raise UsageError(f"[metrics.{name}] declares a metric under a name that is taken.")
        return full

    def _by_metric(self, tables: Tables) -> Tables:
        merged: dict[str, dict[str, Any]] = {}
        for name, options in tables.items():
            merged.setdefault(self._canonical(name), {}).update(options)
        return merged

    def _find(self, name: str) -> str | None:
        groups = {entry.metric.option_group for entry in self._registry.registrations.values()}
        if found := match_name(name, {*filter(None, groups), *self._declared}):
            return found
        return reported_name(metric) if (metric := self._registry.find(name)) else None

    def _canonical(self, name: str) -> str:
        return self._find(name) or reported_name(self._registry.get(name))

    def _is_switched_off(self, name: str) -> bool:
        """Whether a setting may be for a plugin that is off, and so must not stop the run."""
        if self._find(name):
            return False
        plugins = self._registry.plugins
        if known := known_plugin(name):
            return plugins.find(known.name) not in plugins.enabled()
        # A plugin that is off is not imported, so its metrics' names are not known.
        if not any(p.info.name == CORE or not p.is_builtin for p in plugins.unavailable()):
            return False
        logger.warning("The setting for %r is ignored. %s", name, plugins.unavailable_hint())
        return True


def _name_of(choice: Metric | type[Metric]) -> str:
    check_declaration(type(choice) if isinstance(choice, Metric) else choice)
    return reported_name(choice)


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
