"""Speed, parity and peer benchmarks."""
