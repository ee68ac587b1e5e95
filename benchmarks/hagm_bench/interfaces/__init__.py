"""The speed of every way in: python -m hagm_bench.interfaces --help"""
