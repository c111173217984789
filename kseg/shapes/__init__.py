"""Work on label maps: pieces, cleaning, splitting, outlines."""
