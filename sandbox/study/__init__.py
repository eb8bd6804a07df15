"""Measuring and showing what streaming does along a path."""
