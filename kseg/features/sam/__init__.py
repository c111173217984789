"""SAM 2.1 tiny (Ravi and others, 2024) for still pictures, run forwards in NumPy."""
