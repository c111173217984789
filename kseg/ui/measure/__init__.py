"""The Measure page: pictures, classes, check, download."""
