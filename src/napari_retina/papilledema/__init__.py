"""Disc swelling."""
