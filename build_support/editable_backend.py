"""setuptools' build backend, with an editable install that type checkers can follow.

The repository's root is the package, so setuptools makes it editable through an import hook, which only Python
runs. This adds a plain path to a link named `xonnx-stubs`, which only type checkers look for.
"""

import base64
import hashlib
import os
import zipfile
from pathlib import Path

from setuptools import build_meta
from setuptools.build_meta import *  # noqa: F403


def build_editable(wheel_directory, config_settings=None, metadata_directory=None):
    name = build_meta.build_editable(wheel_directory, config_settings, metadata_directory)
    link = Path("build", "typing", "xonnx-stubs").absolute()
    if os.name == "posix":  # Windows needs a privilege for links
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to("../..")
        _add_file(Path(wheel_directory, name), "xonnx_typing.pth", f"{link.parent}\n".encode())
    return name


def _add_file(wheel, name, data):
    with zipfile.ZipFile(wheel) as archive:
        files = {entry: archive.read(entry) for entry in archive.namelist()}
    record = next(entry for entry in files if entry.endswith(".dist-info/RECORD"))
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
    files[record] += f"{name},sha256={digest},{len(data)}\n".encode()
    with zipfile.ZipFile(wheel, "w") as archive:
        for entry, contents in (files | {name: data}).items():
            archive.writestr(entry, contents)
