"""Counting by example: outline what was clicked, then find all that is like it, with SAM 2.1."""
