"""Timings of TerraSift beside its peers: `scripts/run python -m benchmarks [NAME ...]`."""
