#!/usr/bin/env python3
"""Saves `orders.csv` in a data folder as `orders.xlsx`, with shared strings as Excel has them, unless it is there."""

import csv
import sys
from itertools import islice
from pathlib import Path

import xlsxwriter

MOST_RECORDS = 1_048_575
NUMBERS = {"order_id", "customer_id", "qty", "price"}


def make(data: Path) -> None:
    partial = data / "orders.xlsx.partial"
    with open(data / "orders.csv", encoding="utf-8", newline="") as file, xlsxwriter.Workbook(partial) as book:
        rows, sheet = csv.reader(file), book.add_worksheet("Orders")
        names = next(rows)
        sheet.write_row(0, 0, names)
        for row, cells in enumerate(islice(rows, MOST_RECORDS), 1):
            for column, (name, cell) in enumerate(zip(names, cells)):
                if cell and name in NUMBERS:
                    sheet.write_number(row, column, float(cell))
                elif cell:
                    sheet.write_string(row, column, cell)
    partial.rename(data / "orders.xlsx")


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    if not (folder / "orders.xlsx").exists():
        make(folder)
