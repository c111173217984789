"""What describes a pixel besides its colour: edges, place, learned features."""
