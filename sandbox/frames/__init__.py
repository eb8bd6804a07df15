"""Frames: short functions that call passes, and the public calls that run them."""
