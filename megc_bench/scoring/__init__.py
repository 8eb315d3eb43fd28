"""Pure functions from labels and predictions to counts, metrics and statistics."""
