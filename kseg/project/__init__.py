"""All the work on one set of pictures, as a plain value that can be undone, saved and run."""
