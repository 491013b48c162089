"""The pipeline and its result."""
