"""Biomarkers, as pure functions of a graph."""
