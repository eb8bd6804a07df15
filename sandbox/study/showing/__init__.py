"""Plots, CSV files and the report."""
