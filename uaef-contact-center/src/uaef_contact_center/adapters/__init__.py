"""Readers of contact-center platforms' transcripts."""

from uaef.adapters import Adapter

ADAPTERS: list[Adapter] = []
