"""Comparisons and sweeps, with their charts and report."""
