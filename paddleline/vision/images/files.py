"""Which files are images."""

from paddleline.data.files import SampleFiles
from paddleline.vision.images.decode import read_image

IMAGE_SUFFIXES = tuple(
    """.jpg .jpeg .jpe .jfif .png .webp .bmp .tif .tiff .gif .ppm .pgm .pbm .avif .jp2
    .heic .heif""".split()
)
VIDEO_SUFFIXES = tuple(".mp4 .m4v .mov .avi .mkv .webm .mpg .mpeg .wmv .flv .ogv .3gp .mts".split())
_SIDECAR_SUFFIXES = tuple(
    """.txt .md .rst .csv .tsv .json .jsonl .ndjson .manifest .xml .xmp .aae .yaml .yml .toml .ini
    .db .log .html .pdf .doc .docx .xls .xlsx .ods .parquet .pkl .py .ipynb .sh .mat .npy .cls .lst
    .list    .names .cache .dvc .lnk .url .zip .tar .gz .tgz""".split()
)
_NOTICES = {"license", "licence", "readme", "copying", "notice", "authors"}


def has_image_suffix(path: str) -> bool:
    return path.lower().endswith(IMAGE_SUFFIXES)


def has_video_suffix(path: str) -> bool:
    return path.lower().endswith(VIDEO_SUFFIXES)


def may_be_image(path: str) -> bool:
    """Unknown suffixes count, so that an image is never passed over without a word."""
    name = path.rpartition("/")[2].lower()
    return bool(name) and not name.endswith(_SIDECAR_SUFFIXES) and name not in _NOTICES


IMAGE_FILES = SampleFiles(has_image_suffix, may_be_image, read_image, "image")
