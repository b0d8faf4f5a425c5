"""TIFFs of any depth, layout and compression, through tifffile."""

import struct
from pathlib import Path

import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, PLANARCONFIG, TiffFile, TiffPage

from fruitlib.data.photo_formats import check_size
from fruitlib.data.samples import Samples
from fruitlib.errors import InputError

MODES: dict[int, str] = {
    PHOTOMETRIC.MINISWHITE: "L",
    PHOTOMETRIC.MINISBLACK: "L",
    PHOTOMETRIC.PALETTE: "P",
    PHOTOMETRIC.RGB: "RGB",
    PHOTOMETRIC.SEPARATED: "CMYK",
}
CR2_MARK = b"CR\x02"  # follows the header of Canon's raw files
MAX_SAMPLES = 6  # four inks, an alpha and one to spare
ESSENTIAL_TAGS = (258, 338, 339, 34675)  # bits, extra samples, sample format and colour profile


def is_camera_raw(file: Path) -> bool:
    """Whether a file that starts as a TIFF holds a sensor's values, and at most a preview."""
    with TiffFile(file) as tiff:
        return _photo_page(tiff) is None


def _photo_page(tiff: TiffFile) -> TiffPage | None:
    """The first page that is no thumbnail. A camera's raw file has none."""
    tiff.filehandle.seek(8)
    if tiff.filehandle.read(3) == CR2_MARK or "DNGVersion" in tiff.pages.first.tags:
        return None
    pages = (page.aspage() for page in tiff.pages)
    sensor = (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW)
    return next((p for p in pages if not p.is_reduced and p.photometric not in sensor), None)


def read_tiff(file: Path) -> tuple[Samples, int] | None:
    """A TIFF's samples and its orientation, or None for the YCbCr and Lab that Pillow converts."""
    with TiffFile(file) as tiff:
        page = _photo_page(tiff)
        if page is None:
            raise InputError(f"{file}: a camera's raw file. Export it as a JPEG or TIFF photo.")
        _check_page(file, page)
        mode = _mode(page)
        if mode is None:
            return None
        return _samples(page, mode), int(page.tags.valueof("Orientation", 1))


def _mode(page: TiffPage) -> str | None:
    jpeg = page.compression == COMPRESSION.JPEG and page.planarconfig == PLANARCONFIG.CONTIG
    if jpeg and page.photometric == PHOTOMETRIC.YCBCR:
        return "RGB"  # the JPEG decoder converts it
    return MODES.get(page.photometric)


def _check_page(file: Path, page: TiffPage) -> None:
    check_size(file, max(page.imagewidth, page.tilewidth), max(page.imagelength, page.tilelength))
    if _is_cut(page):
        raise EOFError("cut short")
    if page.samplesperpixel > MAX_SAMPLES:
        raise InputError(
            f"{file}: {page.samplesperpixel} bands are no photo. Save it as RGB or ENVI."
        )
    if page.bitspersample > 16 or np.dtype(page.dtype).kind == "f":
        raise InputError(
            f"{file}: floating-point and 32-bit values have no set white. Save it in 8 or 16 bits."
        )


def _is_cut(page: TiffPage) -> bool:
    """Whether strips or tags lie past the file's end. tifffile would read on without them."""
    layout, stream = page.parent.tiff, page.parent.filehandle
    stream.seek(page.offset)
    (count,) = struct.unpack(layout.tagnoformat, stream.read(layout.tagnosize))
    entries = stream.read(count * layout.tagsize)
    codes = np.frombuffer(entries, f"{layout.byteorder}u2")[:: layout.tagsize // 2]
    if any(code in codes and code not in page.tags for code in ESSENTIAL_TAGS):
        return True
    ends = np.add(page.dataoffsets, page.databytecounts)
    return bool(len(ends) < np.prod(page.chunked) or ends.max() > stream.size)


def _samples(page: TiffPage, mode: str) -> Samples:
    stored = page.asarray(squeeze=False, maxworkers=1, buffersize=2**24)
    stored = stored.view(np.uint8) if stored.dtype == bool else stored
    planes = stored[:, 0]  # (planes, H, W, samples), where the first or the last is 1
    values = planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, -1)
    colour, extras = values[..., : len(mode)], values[..., len(mode) :]
    # Only a camera's own 16-bit values may fill a part of their range, and none writes inks.
    certain = page.bitspersample != 16 or mode in ("P", "CMYK")
    full_scale = 2**page.bitspersample - 1 if certain else 0
    samples = Samples(colour, mode, full_scale, opaque=full_scale, profile=page.iccprofile or b"")
    samples.white_is_zero = page.photometric == PHOTOMETRIC.MINISWHITE
    if mode == "P":
        palette = np.asarray(page.colormap).T
        palette = palette >> 8 if palette.max() > 255 else palette  # some writers store 8 bits
        samples.colour = palette.astype(np.uint8)[colour[..., 0]]
        samples.mode, samples.white = "RGB", 255
    # An extra sample that has no stated meaning at all is alpha, as OpenCV writes it.
    meanings = page.extrasamples or [EXTRASAMPLE.UNASSALPHA][: extras.shape[2]]
    for index, meaning in enumerate(meanings):
        if meaning != EXTRASAMPLE.UNSPECIFIED:
            samples.alpha = extras[..., index]
            samples.premultiplied = meaning == EXTRASAMPLE.ASSOCALPHA
            break
    return samples
