"""Ophthalmic DICOM files, made up for tests."""

import imagecodecs
import numpy as np
from pydicom import Dataset, uid
from pydicom.encaps import encapsulate
from pydicom.pixels import convert_color_space

PATIENT = {"PatientName": "Quill^Marisol", "PatientID": "ZX90417", "PatientBirthDate": "19570312"}
ENCODERS = {
    uid.JPEGBaseline8Bit: lambda samples: imagecodecs.jpeg8_encode(samples, level=98),
    uid.JPEGLosslessSV1: lambda samples: imagecodecs.jpeg8_encode(
        samples, lossless=True, predictor=1, colorspace="RGB", outcolorspace="RGB"
    ),
    uid.JPEGLSLossless: imagecodecs.jpegls_encode,
    uid.JPEG2000Lossless: lambda samples: imagecodecs.jpeg2k_encode(
        samples, codecformat="J2K", reversible=True
    ),
}


def write_dicom(path, samples, colours="RGB", syntax=uid.ExplicitVRLittleEndian, bits=8, **tags):
    data = Dataset()
    data.update(PATIENT | {"Modality": "OP", "SOPInstanceUID": uid.generate_uid()})
    data.SOPClassUID = uid.OphthalmicPhotography8BitImageStorage
    if colours == "YBR_FULL":
        samples = convert_color_space(samples, "RGB", colours)
    data.set_pixel_data(samples, "RGB" if colours.startswith("YBR") else colours, bits)
    data.PhotometricInterpretation = colours
    if tags.get("PlanarConfiguration"):
        data.PixelData = np.moveaxis(samples, -1, 0).tobytes()
    if syntax in ENCODERS:
        data.PixelData = encapsulate([ENCODERS[syntax](samples)])
    if syntax == uid.RLELossless:
        data.compress(syntax)
    data.file_meta.TransferSyntaxUID = syntax
    data.update(tags)
    data.save_as(path, enforce_file_format=True)
    return path
