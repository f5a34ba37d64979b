"""Readers of contact-center platforms' transcripts."""

from uaef.adapters import Adapter
from uaef_contact_center.adapters.connect import ConnectChat
from uaef_contact_center.adapters.contact_lens import ContactLens, ContactLensSegments
from uaef_contact_center.adapters.cx_insights import CxInsights
from uaef_contact_center.adapters.lex import LexLogs
from uaef_contact_center.adapters.transcribe import CallAnalytics

# The first three share their items, so the one with the fewest marks of its own comes last.
ADAPTERS: list[Adapter] = [
    CallAnalytics(),
    ContactLens(),
    ConnectChat(),
    ContactLensSegments(),
    LexLogs(),
    CxInsights(),
]
