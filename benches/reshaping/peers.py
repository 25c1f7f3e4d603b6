#!/usr/bin/env python3
"""Does one reshaping workload with DuckDB or Polars, and prints the seconds that it took after start-up.

Each gives the pipeline's records in the pipeline's order. The input is in the order of `order_id`.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

QUERIES = {
    "join": "SELECT orders.*, segment, manager FROM orders LEFT JOIN customers ON customer_id = id ORDER BY order_id",
    "sort": "SELECT * FROM orders ORDER BY country, price DESC, order_id",
    "aggregate": """SELECT customer_id, count(*) AS orders, sum(price * qty) AS revenue, max(price) AS dearest
                    FROM orders GROUP BY customer_id ORDER BY min(order_id)""",
}


def with_duckdb(workload: str, data: Path, out: Path) -> Callable[[], object]:
    import duckdb

    database = duckdb.connect(config={"temp_directory": str(out.parent)})
    database.execute("SET enable_progress_bar = false")
    numbers = {"id": "BIGINT", "order_id": "BIGINT", "customer_id": "BIGINT", "qty": "BIGINT", "price": "DECIMAL(12,2)"}
    for table in ("orders", "customers"):
        path = data / f"{table}.csv"
        with open(path, encoding="utf-8") as file:
            columns = {name: numbers.get(name, "VARCHAR") for name in file.readline().strip().split(",")}
        source = f"read_csv('{path}', header = true, auto_detect = false, quote = '\"', columns = {columns})"
        database.execute(f"CREATE VIEW {table} AS FROM {source}")
    return lambda: database.execute(f"COPY ({QUERIES[workload]}) TO '{out}' (FORMAT csv)")


def with_polars(workload: str, data: Path, out: Path) -> Callable[[], object]:
    import polars as pl

    numbers = {"order_id": pl.Int64, "customer_id": pl.Int64, "qty": pl.Int64, "price": pl.Decimal(12, 2)}
    orders = pl.scan_csv(data / "orders.csv", infer_schema=False, schema_overrides=numbers)
    customers = pl.scan_csv(data / "customers.csv", infer_schema=False, schema_overrides={"id": pl.Int64})
    price = pl.col("price")
    frames = {
        "join": orders.join(customers, how="left", left_on="customer_id", right_on="id", maintain_order="left"),
        "sort": orders.sort("country", "price", descending=[False, True], maintain_order=True),
        "aggregate": orders.group_by("customer_id", maintain_order=True).agg(
            orders=pl.len(), revenue=(price * pl.col("qty")).sum(), dearest=price.max()
        ),
    }
    return lambda: frames[workload].sink_csv(out)


if __name__ == "__main__":
    peer, workload, data, out = sys.argv[1:]
    job = {"duckdb": with_duckdb, "polars": with_polars}[peer](workload, Path(data), Path(out))
    began = time.perf_counter()
    job()
    print(f"{time.perf_counter() - began:.3f}")
