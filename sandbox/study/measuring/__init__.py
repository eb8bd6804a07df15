"""Measuring frames, in this process or on many machines."""
