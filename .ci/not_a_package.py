"""The root's build backend. Without it, `pip install .` would succeed and install nothing."""

raise SystemExit(
    "This folder holds two packages. Run: pip install ./uaef-core ./uaef-contact-center"
)
