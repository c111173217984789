"""Colour spaces and colour names."""
