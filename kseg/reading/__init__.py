"""From files to pictures and ground truth."""
