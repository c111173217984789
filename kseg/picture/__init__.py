"""A picture in memory, its colour table, and which of its pixels count."""
