"""From a path to records: opening, decoding and parsing, whatever the records mean."""
