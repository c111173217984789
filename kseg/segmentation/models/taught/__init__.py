"""Models that learn their classes from strokes or masks."""
