"""Walking through a scene, in a notebook or in a window."""
