"""The third-party files that the page runs on. The user's npm fetches them, and their hashes are pinned."""

import hashlib
import shutil
import subprocess
import tarfile
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from hubmt.caching import cached
from hubmt.messages import HubmtError, clipped, say


class Package(NamedTuple):
    name: str
    version: str
    sha256: str  # Of its archive.
    files: tuple[str, ...]
    credit: str


PACKAGES = (
    Package(
        "onnxruntime-web",
        "1.31.1",
        "bdccdb9fbb9ab537247c0c734e9b1d2b1b338b4f2a09faa58f0dc1cfa27c312c",
        ("dist/ort-wasm-simd-threaded.mjs", "dist/ort-wasm-simd-threaded.wasm"),
        "Copyright Microsoft Corporation, under the MIT licence. Its source, its licence and the notices of "
        "its parts are at https://github.com/microsoft/onnxruntime",
    ),
    Package(
        "pyodide",
        "314.0.8",
        "9a52704e0ae5b07aaacb8e4fed9f1658e8024694a078695ea45ac79dee4cefcb",
        ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "pyodide-lock.json", "python_stdlib.zip"),
        "By the Pyodide contributors and Mozilla, under the MPL-2.0. Its source and licence are at "
        "https://github.com/pyodide/pyodide. It holds Python, copyright Python Software Foundation, under "
        "the licence at https://docs.python.org/3/license.html",
    ),
    Package(
        "@huggingface/tokenizers",
        "0.2.0",
        "2800014c83b8186b2e4210c20672f1fb65a12cef85d7e95e0f2003e022611b4a",
        ("dist/tokenizers.min.mjs", "LICENSE"),
        "By Hugging Face, under the Apache License 2.0.",
    ),
    Package(
        "sentencex-wasm",
        "0.1.31",
        "467f7bcb99a5acd3d9eba05b55597e799e792dc39773f306d32bc09809506a1d",
        ("sentencex_wasm.js", "sentencex_wasm_bg.wasm", "LICENSE"),
        "By Santhosh Thottingal, under the MIT licence.",
    ),
)


def runtime_files() -> tuple[dict[str, bytes], str]:
    """Give the files by name, and their credits with each licence that a package carries."""
    files, credits = dict[str, bytes](), []
    for package in PACKAGES:
        folder = cached("web", (package.sha256, package.files), partial(fetch, package))
        files |= {(name := PurePosixPath(path).name): (folder / name).read_bytes() for path in package.files}
        licence = files.pop("LICENSE", b"").decode()
        credits.append(f"{package.name} {package.version}\n{package.credit}\n\n{licence}".strip())
    return files, "\n\n\n".join(credits)


def fetch(package: Package, folder: Path) -> None:
    if not (npm := shutil.which("npm")):
        raise HubmtError(
            "the first web export needs npm, to fetch the page's runtimes. "
            "Install Node.js from nodejs.org, which brings it."
        )
    say(f"Fetching {(wanted := f'{package.name}@{package.version}')} with npm.")
    command = [npm, "pack", "--ignore-scripts", "--prefer-offline", "--loglevel=error", wanted]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if result.returncode or not (archive := next(folder.glob("*.tgz"), None)):
        reason = clipped(result.stderr.strip().partition("\n")[0], 100)
        raise HubmtError(f"npm could not fetch {wanted}: {reason}. Check the network, and try again.")
    if hashlib.sha256(archive.read_bytes()).hexdigest() != package.sha256:
        raise HubmtError(
            f"the {wanted} that npm fetched is not the one that hubmt was tested with. "
            "Check `npm config get registry`."
        )
    with tarfile.open(archive) as packed:
        for path in package.files:
            member: Any = packed.extractfile(f"package/{path}")
            (folder / PurePosixPath(path).name).write_bytes(member.read())
    archive.unlink()
