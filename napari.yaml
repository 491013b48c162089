name: napari-retina
display_name: Retina
