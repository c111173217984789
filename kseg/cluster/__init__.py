"""Weighted points in, centres out. Coordinates are in levels: a channel spans about 0 to 255."""
