"""Adds the package `_fhegpu_bundle` to a wheel: the executable, the library and their interface.

The binaries come from the CMake build folder that FHEGPU_BUILD names. Without that variable, the
checkout is built first, which reuses whatever its presets have compiled already.

cffi reads the interface from the C headers, so the package has no copy of their structs.
"""

import os
import re
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from cffi import FFI
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

CHECKOUT = Path(__file__).resolve().parents[2]
HEADERS = ["plugin.h", "fhegpu.h", "circuit.h", "tfhe_rs.h"]
BUNDLE = "_fhegpu_bundle"

# cffi has no preprocessor. It takes plain declarations, and a #define of a number.
NOT_FOR_CFFI = re.compile(
    r"^#ifdef __cplusplus$.*?^#endif$|^#(?!define \w+ \d)[^\n]*|__attribute__\(\(.*?\)\)\)",
    re.MULTILINE | re.DOTALL,
)


def write_interface(file: Path) -> None:
    ffi = FFI()
    for header in HEADERS:
        text = (CHECKOUT / "include/fhegpu" / header).read_text(encoding="utf-8")
        ffi.cdef(NOT_FOR_CFFI.sub("", text))
    ffi.cdef((Path(__file__).parent / "foreign.cdef").read_text(encoding="utf-8"))
    ffi.set_source(f"{BUNDLE}.{file.stem}", None)
    ffi.emit_python_code(str(file))


def cmake(*arguments: str | Path) -> None:
    subprocess.run(["cmake", *arguments], cwd=CHECKOUT, check=True)


def build_folder() -> Path:
    if given := os.environ.get("FHEGPU_BUILD"):
        # The folder in which pip was started is not known here, so a path starts at the checkout.
        folder = CHECKOUT / given
        if not (folder / "fhegpu").is_file():
            raise FileNotFoundError(f"FHEGPU_BUILD: {folder} is not a finished build of fhegpu")
        return folder
    presets = [CHECKOUT / "build/default", CHECKOUT / "build/strict"]
    configured = [folder for folder in presets if (folder / "build.ninja").exists()]
    if not configured:
        cmake("--preset", "default")
    folder = (configured or presets)[0]
    cmake("--build", folder, "--target", "fhegpu", "fhegpu_library")
    return folder


class BundleHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.temporary = tempfile.TemporaryDirectory()
        prefix = Path(self.temporary.name, "prefix")
        bundle = Path(self.temporary.name, BUNDLE)
        bundle.mkdir()
        (bundle / "__init__.py").touch()
        write_interface(bundle / "interface.py")
        # Installing takes the paths of the build folder out of the binaries.
        cmake("--install", build_folder(), "--prefix", prefix, "--strip")
        shutil.copy(prefix / "bin/fhegpu", bundle)
        shutil.copy(next(prefix.rglob("libfhegpu.so.0")), bundle)

        build_data["force_include"][str(bundle)] = BUNDLE
        build_data["pure_python"] = False
        # No part of the wheel is compiled against Python, so it serves every version.
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.temporary.cleanup()
