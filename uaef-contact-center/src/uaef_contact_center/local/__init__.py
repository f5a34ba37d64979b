"""The local judge: a small trained head over core's sentence encoder."""

from uaef_contact_center.local.head import head_version, load
from uaef_contact_center.local.verdicts import assess

__all__ = ["assess", "head_version", "load"]
