"""From results to pictures, rows and files."""
