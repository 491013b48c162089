"""What a retinal pixel can measure."""

PIXEL_SIZES_UM = (0.5, 100.0)
"""Outside this, a size is in millimetres, or is a converter's 1 mm or a screen's pitch."""


def check_pixel_size(size_um: float | None, error: type[ValueError] = ValueError) -> None:
    least, most = PIXEL_SIZES_UM
    if size_um is not None and not least <= size_um <= most:
        raise error(f"A pixel size is {least:g} to {most:g} micrometres, not {size_um}.")
