"""The container of saved results and checkpoints: an `.npz` file of named arrays and a JSON header."""

import json
import os
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np

from eqlearn.core.arrays import Array
from eqlearn.core.atomic import replacing
from eqlearn.core.errors import InputError

File = str | os.PathLike[str]

VERSION = 2
"""Of both kinds of file. `eqlearn.migrations` converts the earlier ones."""
CHECKPOINT_SECONDS = 5.0
_HEADER = "header.json"


def write_archive(path: File, kind: str, header: dict[str, Any], arrays: Mapping[str, Array]) -> None:
    with replacing(checked_path(path)) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_HEADER, json.dumps({"format": f"eqlearn {kind}", "version": VERSION, **header}))
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def read_archive(path: File, kind: str) -> tuple[dict[str, Any], dict[str, Array]]:
    """The header and the arrays. Every member's checksum is verified, and nothing is unpickled."""
    checked_path(path)
    try:
        with zipfile.ZipFile(path) as archive:
            if any(member.compress_type for member in archive.infolist()) or archive.testzip():
                raise ValueError("a member has been altered")
            header = json.loads(archive.read(_HEADER))
            found, version = header["format"], header["version"]
            if found == f"eqlearn {kind}" and version in range(1, VERSION + 1):
                names = (name.removesuffix(".npy") for name in archive.namelist() if name != _HEADER)
                return header, {name: np.lib.format.read_array(archive.open(f"{name}.npy")) for name in names}
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    except Exception as error:  # A damaged file raises errors of a dozen unrelated types.
        raise InputError(f"{path} is damaged, or is not an eqlearn {kind}: {error}") from None
    if found != f"eqlearn {kind}":
        raise InputError(f"{path} holds an {found!s:.40}, not an eqlearn {kind}")
    raise InputError(f"{path} has format version {version!r:.20}, but this release reads 1 to {VERSION}")


def checked_path(path: Any) -> File:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise InputError(f"expected the path of a file, not {path!r:.60}")
    return path
