import json
import zipfile
from pathlib import Path
from xml.sax.saxutils import escape

from uaef.adapters import Problem, Reader

HELLO = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]


def save(name, content):
    """Write bytes, text or JSON in the test's working folder."""
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, bytes):
        content = (content if isinstance(content, str) else json.dumps(content)).encode()
    path.write_bytes(content)
    return name


def lines(*records):
    return "".join((r if isinstance(r, str) else json.dumps(r)) + "\n" for r in records)


def chat(id_, **fields):
    return {"id": id_, "messages": HELLO, **fields}


def read(paths, **options):
    """The conversations, the problems and the reader."""
    reader = Reader(paths, **options)
    found = list(reader)
    problems = [item for item in found if isinstance(item, Problem)]
    return [item for item in found if not isinstance(item, Problem)], problems, reader


def traces(paths, **options):
    found, problems, _ = read(paths, **options)
    assert problems == []
    return found


def problem(paths, **options):
    _, (only,), _ = read(paths, **options)
    return only


def said(trace):
    return [(message.role.value, message.content) for message in trace.messages]


def save_workbook(name, **sheets):
    """The least that makes an .xlsx file."""
    schemas = "http://schemas.openxmlformats.org"
    office = f"{schemas}/officeDocument/2006/relationships"
    main = f'xmlns="{schemas}/spreadsheetml/2006/main"'

    def relations(*targets):
        items = (
            f'<Relationship Id="{i}" Type="{office}/{k}" Target="{t}"/>' for i, k, t in targets
        )
        xmlns = f"{schemas}/package/2006/relationships"
        return f'<Relationships xmlns="{xmlns}">{"".join(items)}</Relationships>'

    def cell(place, value):
        if isinstance(value, str):
            return f'<c r="{place}" t="inlineStr"><is><t>{escape(value)}</t></is></c>'
        return f'<c r="{place}"><v>{value}</v></c>'

    def row(number, values):
        cells = (cell(f"{chr(65 + n)}{number}", value) for n, value in enumerate(values))
        return f'<row r="{number}">{"".join(cells)}</row>'

    with zipfile.ZipFile(name, "w") as book:
        listed = "".join(
            f'<sheet name="{sheet}" sheetId="{n}" r:id="{sheet}"/>'
            for n, sheet in enumerate(sheets, 1)
        )
        book.writestr("_rels/.rels", relations(("book", "officeDocument", "xl/workbook.xml")))
        book.writestr(
            "xl/workbook.xml",
            f'<workbook {main} xmlns:r="{office}"><sheets>{listed}</sheets></workbook>',
        )
        book.writestr(
            "xl/_rels/workbook.xml.rels",
            relations(*((sheet, "worksheet", f"worksheets/{sheet}.xml") for sheet in sheets)),
        )
        for sheet, rows in sheets.items():
            body = "".join(row(number, values) for number, values in enumerate(rows, 1))
            book.writestr(
                f"xl/worksheets/{sheet}.xml",
                f"<worksheet {main}><sheetData>{body}</sheetData></worksheet>",
            )
    return name
