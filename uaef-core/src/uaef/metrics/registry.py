"""Which metrics there are, and who brought them."""

import difflib
import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from uaef.errors import UsageError
from uaef.metrics.base import Metric, Phase, reported_name
from uaef.models.names import COST_KINDS, without_prefix
from uaef.models.names import match_name as match_name
from uaef.plugins import PluginManager, default_manager
from uaef.plugins.classes import offered
from uaef.plugins.known import KNOWN_PLUGINS, known_plugin
from uaef.plugins.manager import Plugin

MetricT = TypeVar("MetricT", bound=type[Metric])


@dataclass(frozen=True)
class Registration:
    metric: type[Metric]
    plugin: str | None
    """None for a metric that the program registered itself."""

    @property
    def owner(self) -> str:
        where = f"{self.metric.__module__}.{self.metric.__qualname__}"
        return f"plugin {self.plugin!r} ({where})" if self.plugin else where


class MetricRegistry:
    """The enabled plugins' metrics and those registered by hand. It follows the plugins' state."""

    def __init__(self, plugins: PluginManager | None = None) -> None:
        self.plugins = plugins or default_manager()
        self._by_hand: dict[str, Registration] = {}
        self._all: dict[str, Registration] = {}
        self._by_any_name: dict[str, Registration] = {}
        self._generation: int | None = None
        self._registering: Plugin | None = None

    @property
    def registrations(self) -> dict[str, Registration]:
        """By the name under which each metric is listed and reported."""
        self._follow_plugins()
        return self._all

    def _follow_plugins(self) -> None:
        if self._generation != self.plugins.generation:
            self._generation = self.plugins.generation
            self._all = dict(self._by_hand)
            self._by_any_name = {
                n: each for each in self._all.values() for n in _names(each.metric)
            }
            for plugin in self.plugins.enabled():
                self._registering = plugin
                try:
                    plugin.call("uaef_register_metrics", registry=self)
                finally:
                    self._registering = None

    def register(self, metric: MetricT) -> MetricT:
        """Add a metric class. Adding the same one again does nothing."""
        plugin = self._registering
        try:
            self._add(Registration(metric, plugin.info.name if plugin else None))
        except ValueError as error:
            if plugin is None:
                raise
            plugin.report(str(error))
        return metric

    def find(self, name: str) -> type[Metric] | None:
        self._follow_plugins()
        found = match_name(name, self._by_any_name)
        return self._by_any_name[found].metric if found else None

    def get(self, name: str) -> type[Metric]:
        """The class of a metric. Its prefix can be left out where that is unambiguous."""
        if metric := self.find(name):
            return metric
        hint = self._hint(name)
        raise UsageError(f"Unknown metric {name!r}. Available: {self.names()} {hint}".strip())

    def names(self) -> list[str]:
        return sorted(self.registrations)

    def names_by_dimension(self) -> dict[str, list[str]]:
        grouped: dict[str, list[str]] = {}
        for name in self.names():
            grouped.setdefault(self.registrations[name].metric.dimension, []).append(name)
        return dict(sorted(grouped.items()))

    def suites(self) -> dict[str, Sequence[str]]:
        return self.plugins.merge("uaef_suites")

    def suite(self, name: str) -> Sequence[str]:
        suites = self.suites()
        if found := match_name(name, suites):
            return suites[found]
        hint = self._plugin_hint(name)
        raise UsageError(f"Unknown suite {name!r}. Available: {sorted(suites)} {hint}".strip())

    def _add(self, new: Registration) -> None:
        check_declaration(new.metric)
        self._follow_plugins()
        names = _names(new.metric)
        for taken in filter(None, map(self._by_any_name.get, names)):
            if taken.metric is not new.metric:
                raise ValueError(
                    f"Metric already registered: {reported_name(new.metric)!r} belongs to "
                    f"{taken.owner}, so {new.owner} cannot have it."
                )
        holder = self._all.setdefault(reported_name(new.metric), new)
        self._by_any_name |= dict.fromkeys(names, holder)
        if new.plugin is None:
            self._by_hand[reported_name(new.metric)] = new

    def _hint(self, name: str) -> str:
        if known_plugin(name) and (hint := self._plugin_hint(name)):
            return hint
        if match_name(name, self.suites()):
            return f"That is a suite: say --suite {name} (suite= in Python)."
        spellings = {s: listed for listed in self.names() for s in (without_prefix(listed), listed)}
        if near := difflib.get_close_matches(name.lower(), spellings, n=1, cutoff=0.75):
            return f"Did you mean {spellings[near[0]]!r}?"
        return self.plugins.unavailable_hint()

    def _plugin_hint(self, name: str) -> str:
        if (known := known_plugin(name)) and self.plugins.find(known.name) is None:
            return f"It comes from a plugin. {known.install_hint}"
        return self.plugins.unavailable_hint()


def _names(metric: type[Metric]) -> tuple[str, str]:
    return reported_name(metric), metric.name


def check_declaration(metric: Any) -> None:
    if isinstance(metric, Metric):
        raise UsageError(f"Register the class {type(metric).__qualname__}, not an instance of it.")
    if not (isinstance(metric, type) and issubclass(metric, Metric)):
        raise UsageError(f"{metric!r} is not a subclass of Metric.")
    name = getattr(metric, "name", "")
    kind, _, rest = name.partition("_")
    if kind not in COST_KINDS or not rest:
        raise UsageError(
            f"The name {name!r} of {metric.__qualname__} must start with what the metric costs: "
            "llm_, embed_ or code_."
        )
    if hasattr(metric, "judge_locally") and kind != "llm":
        raise UsageError(f"{metric.__qualname__} asks a judge, so its name must start with llm_.")
    if inspect.isabstract(metric):
        raise UsageError(f"{metric.__qualname__} must implement evaluate().")
    if metric.phase not in tuple(Phase):
        raise UsageError(f"The phase of {name} must be 'per_turn' or 'full_trace'.")


@cache
def default_registry() -> MetricRegistry:
    return MetricRegistry()


def register_metric(metric: MetricT) -> MetricT:
    return default_registry().register(metric)


def get_metric(metric: str | None = None, /, **options: Any) -> Metric:
    """A new instance of the named metric. After a metric's name, `name=` renames it."""
    return default_registry().get(metric or options.pop("name", ""))(**options)


def list_metrics() -> list[str]:
    return default_registry().names()


def list_metrics_by_dimension() -> dict[str, list[str]]:
    return default_registry().names_by_dimension()


def register_use_case_specific_metrics() -> None:
    """Enable, for this process, every installed plugin that has use-case-specific metrics."""
    manager = default_manager()
    names = [
        plugin.info.name
        for plugin in manager.plugins
        if any(getattr(m, "use_case_specific", 0) for m in offered(plugin, "uaef_register_metrics"))
    ]
    if not names:
        hints = " ".join(known.install_hint for known in KNOWN_PLUGINS)
        raise ImportError(f"No use-case-specific plugin is installed. {hints}")
    for name in names:
        manager.set_enabled(name, True)
