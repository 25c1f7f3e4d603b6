#!/usr/bin/env python3
"""Turns the workbook of orders into JSON Lines with Polars, and prints the seconds that it took after start-up."""

import sys
import time
from pathlib import Path

import fastexcel  # noqa: F401  Polars would import it only once the clock runs.
import polars as pl

if __name__ == "__main__":
    _peer, _workload, data, out = sys.argv[1:]
    began = time.perf_counter()
    pl.read_excel(Path(data) / "orders.xlsx", engine="calamine").write_ndjson(out)
    print(f"{time.perf_counter() - began:.3f}")
