#!/usr/bin/env python3
"""Saves a CSV file as a workbook of a form that Pipewright only reads."""

import csv
import sys
from collections.abc import Iterable
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

import xlwt

OASIS = "urn:oasis:names:tc:opendocument:xmlns"
SPACES = " ".join(f'xmlns:{name}="{OASIS}:{name}:1.0"' for name in ("office", "table", "text"))


def ods(rows: Iterable[list[str]], path: str) -> None:
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", f'<manifest:manifest xmlns:manifest="{OASIS}:manifest:1.0"/>')
        with book.open("content.xml", "w") as content:
            start = f'<office:document-content {SPACES}><office:body><office:spreadsheet><table:table table:name="Records">'
            content.write(start.encode())
            for row in rows:
                cells = (f'<table:table-cell office:value-type="string"><text:p>{escape(it)}</text:p></table:table-cell>' for it in row)
                content.write(f"<table:table-row>{''.join(cells)}</table:table-row>".encode())
            content.write(b"</table:table></office:spreadsheet></office:body></office:document-content>")


def xls(rows: Iterable[list[str]], path: str) -> None:
    book = xlwt.Workbook()
    sheet = book.add_sheet("Records")
    for row, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            if cell:
                sheet.write(row, column, cell)
    book.save(path)


if __name__ == "__main__":
    source, target = sys.argv[1:]
    with open(source, encoding="utf-8", newline="") as file:
        (ods if target.endswith(".ods") else xls)(csv.reader(file), target)
