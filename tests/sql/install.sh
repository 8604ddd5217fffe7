#!/bin/sh
# Installs an SQL engine that the tests read Parquet files with: duckdb or pyspark.
set -eu

case $1 in
duckdb) version=1.4.4 ;;
pyspark) version=4.0.1 ;;
*) echo "usage: install.sh duckdb|pyspark" >&2; exit 2 ;;
esac

directory=${XDG_CACHE_HOME:-$HOME/.cache}/tracekit/$1-$version
if [ ! -d "$directory" ]; then
    rm -rf "$directory.new"
    python3 -m pip install --quiet --disable-pip-version-check --no-compile --target "$directory.new" "$1==$version"
    mv "$directory.new" "$directory"
fi
ln -sfn "$1-$version" "${directory%-*}"
