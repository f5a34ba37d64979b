"""The use-case-specific classes of installed plugins, looked up by name on first access."""

from typing import Any

from uaef.metrics.registry import use_case_specific_classes
from uaef.plugins import default_manager
from uaef.plugins.known import KNOWN_PLUGINS


def __getattr__(name: str) -> Any:
    if name[:1].isupper():
        known = next((plugin for plugin in KNOWN_PLUGINS if name in plugin.classes), None)
        # The likeliest first, so that no disabled plugin is imported needlessly.
        plugins = sorted(
            default_manager().plugins,
            key=lambda p: (known is None or p.info.name != known.name, not p.info.enabled),
        )
        for plugin in plugins:
            for metric in use_case_specific_classes(plugin):
                if metric.__name__ == name:
                    return metric
        if known:
            raise ImportError(f"{name} comes from a plugin. {known.install_hint}")
    raise AttributeError(f"No installed plugin has a use-case-specific class {name!r}")
