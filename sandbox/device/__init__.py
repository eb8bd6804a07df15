"""A scene's data as kernels read it."""
