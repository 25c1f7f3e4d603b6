"""Tells whether two outputs hold the same records, reading one of each at a time."""

import csv
import filecmp
import json
from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from itertools import zip_longest
from pathlib import Path


def records(path: Path) -> Iterator[object]:
    with open(path, encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            yield from csv.DictReader(file)
        else:
            yield from (json.loads(line, parse_float=Decimal) for line in file)


def agree(ours: object, theirs: object) -> bool:
    if ours == theirs:
        return True
    if isinstance(ours, dict) and isinstance(theirs, dict):
        return ours.keys() == theirs.keys() and all(agree(value, theirs[key]) for key, value in ours.items())
    # Polars writes a decimal as text.
    try:
        return isinstance(ours, Decimal | int) and isinstance(theirs, str) and ours == Decimal(theirs)
    except InvalidOperation:
        return False


def first_difference(ours: Path, theirs: Path) -> str | None:
    if ours.stat().st_size and filecmp.cmp(ours, theirs, shallow=False):
        return None
    number = 0
    for number, (own, other) in enumerate(zip_longest(records(ours), records(theirs)), 1):
        if not agree(own, other):
            return f"record {number} is {other}, not {own}"
    return None if number else "both are empty"
