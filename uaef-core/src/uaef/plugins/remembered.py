"""The plugins that `uaef plugins disable` switched off: an empty file for each."""

from pathlib import Path
from urllib.parse import quote

from uaef.folders import config_folder


def _marker(name: str) -> Path:
    return config_folder() / "disabled-plugins" / quote(name, safe="")


def is_remembered_disabled(name: str) -> bool:
    return _marker(name).exists()


def remember(name: str, enabled: bool) -> None:
    marker = _marker(name)
    if enabled:
        marker.unlink(missing_ok=True)
    else:
        marker.parent.mkdir(parents=True, exist_ok=True)
        marker.touch()
