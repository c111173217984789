"""Objects in a mask: the rules for them, finding and splitting them, and corrections."""
