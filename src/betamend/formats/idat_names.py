"""IDAT file names, which alone say which sample and channel a file holds."""

import re

from betamend.names import storable

GREEN, RED = "Grn", "Red"

_IDAT = re.compile(r"\.idat(\.gz)?$", re.IGNORECASE)
_STEM_AND_CHANNEL = re.compile(rf"(.+)[_.-](grn|green|red){_IDAT.pattern}", re.IGNORECASE)


def is_idat_name(name: str) -> bool:
    return _IDAT.search(name) is not None


def stem_and_channel(name: str) -> tuple[str, str] | None:
    if (parts := _STEM_AND_CHANNEL.fullmatch(name)) is None:
        return None
    return parts[1], RED if parts[2].lower() == "red" else GREEN


def stem_of(written: str) -> str:
    """The stem in a file's path or a minfi Basename, as written on any system."""
    name = storable(file_name(written))
    return parts[0] if (parts := stem_and_channel(name)) else name


def file_name(written: str) -> str:
    return re.split(r"[/\\]", written)[-1]
