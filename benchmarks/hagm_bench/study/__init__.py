"""The paper's experiments, on any table: `python -m hagm_bench.study`."""
