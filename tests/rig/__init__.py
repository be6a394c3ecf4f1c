"""Servers, deployments and faults, for the tests and the benchmarks."""
