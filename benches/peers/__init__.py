"""Adapters that run other tools as child processes, for comparison in the benchmarks."""
