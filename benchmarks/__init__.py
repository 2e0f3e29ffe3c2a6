"""Timings and query counts beside the alternatives. Run `python -m benchmarks [TOPIC ...]`."""
