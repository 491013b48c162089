"""Layers and docks; the only package that imports napari or Qt."""
