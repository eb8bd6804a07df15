"""The faults that an audit looks for."""
