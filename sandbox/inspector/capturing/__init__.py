"""A frame, pass by pass."""
