"""The Segment page: its ways in, its picture and palette, and what can be made from them."""
