"""Where the user's settings and caches live."""

import os
from pathlib import Path

import platformdirs


def config_folder() -> Path:
    return Path(os.environ.get("UAEF_CONFIG_DIR") or platformdirs.user_config_dir("uaef"))


def cache_folder() -> Path:
    return Path(os.environ.get("UAEF_CACHE_DIR") or platformdirs.user_cache_dir("uaef"))
