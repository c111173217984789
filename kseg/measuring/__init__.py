"""Objects and batches."""
