#!/usr/bin/env python3
"""Does one case with Polars, and prints the seconds that it took after start-up."""

import sys
import time

# Polars needs one schema for all records.
KINDS = ("plain", "wide", "long", "deep", "files")
JOBS = {
    "jsonl": lambda pl, data, out: pl.scan_ndjson(data).sink_ndjson(out),
    "read_csv": lambda pl, data, out: pl.scan_csv(data, infer_schema=False).sink_ndjson(out),
    "read_parquet": lambda pl, data, out: pl.scan_parquet(data).sink_ndjson(out),
    "write_parquet": lambda pl, data, out: pl.scan_ndjson(data).sink_parquet(out, compression="snappy"),
    "filter": lambda pl, data, out: pl.scan_ndjson(data).filter(pl.col("amount") > 500).sink_ndjson(out),
    "select_fields": lambda pl, data, out: pl.scan_ndjson(data).select("code", "amount").sink_ndjson(out),
    "explode": lambda pl, data, out: pl.scan_ndjson(data).explode("tags").sink_ndjson(out),
    "dedupe": lambda pl, data, out: pl.scan_ndjson(data).unique("code", keep="first", maintain_order=True).sink_ndjson(out),
    "sort": lambda pl, data, out: (
        pl.scan_ndjson(data).sort("group", "amount", descending=[False, True], maintain_order=True).sink_ndjson(out)
    ),
    "aggregate": lambda pl, data, out: (
        pl.scan_ndjson(data).group_by("group", maintain_order=True).agg(pl.sum("amount"), pl.len()).sink_ndjson(out)
    ),
}

if __name__ == "__main__":
    import polars

    case, pattern, output = sys.argv[1:]
    began = time.perf_counter()
    JOBS[case](polars, pattern, output)
    print(f"{time.perf_counter() - began:.4f}")
