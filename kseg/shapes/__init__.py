"""Work on label maps: connected pieces, cleaning, edges and contours."""
