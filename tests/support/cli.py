import json
import subprocess
import sys


def uaef(*arguments, **options):
    """Run the real command in a process of its own."""
    command = [sys.executable, "-m", "uaef", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, **options)


def json_lines(text):
    return [json.loads(line) for line in text.split("\n") if line]


def write_jsonl(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")
    return path
