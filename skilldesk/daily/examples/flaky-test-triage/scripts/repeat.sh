#!/bin/sh
failures=0
for _ in $(seq "$2"); do
  pytest -q "$1" >/dev/null || failures=$((failures + 1))
done
echo "$failures of $2 runs failed"
