"""Runs the SQL on standard input in duckdb or pyspark. Prints the rows of each query as a line of JSON."""

import json
import sys
from typing import Any, Callable, Sequence

Engine = Callable[[str], Sequence[Sequence[Any]]]


def open_duckdb() -> Engine:
    import duckdb

    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    return lambda statement: connection.execute(statement).fetchall()


def open_pyspark() -> Engine:
    from pyspark.sql import SparkSession

    settings = {"spark.ui.enabled": "false", "spark.driver.host": "127.0.0.1", "spark.sql.shuffle.partitions": "4"}
    spark = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    return lambda statement: spark.sql(statement).collect()


execute = {"duckdb": open_duckdb, "pyspark": open_pyspark}[sys.argv[1]]()
for statement in filter(None, map(str.strip, sys.stdin.read().split(";"))):
    rows = execute(statement)
    if not statement.startswith("create"):
        print(json.dumps([list(row) for row in rows]))
