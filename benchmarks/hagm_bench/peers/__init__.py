"""Our geocoder beside the alternatives, on the same files: python -m hagm_bench.peers --help"""
