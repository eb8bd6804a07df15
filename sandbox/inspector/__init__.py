"""Looking inside the structure that rays meet."""
