"""Disc swelling: the region around the disc, its features, and the finding."""
