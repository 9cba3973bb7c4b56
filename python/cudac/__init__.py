"""Builds CUDA code through cudac's cache, and loads the result."""

from __future__ import annotations

import ctypes
import fcntl
import importlib.machinery
import importlib.metadata
import importlib.util
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

__version__ = "0.3.0"
__all__ = ["BuildError", "Diagnostic", "__version__", "executable", "load"]

_MENTIONS_PYTHON = re.compile(r"\bPython\.h\b|\bPyInit_|\bPYBIND11_MODULE\b")


@dataclass(frozen=True)
class Diagnostic:
    """One message of a compiler, or of cudac."""

    severity: str
    message: str
    file: str | None
    line: int | None
    hint: str | None


class BuildError(RuntimeError):
    """A build failed. Its text is what cudac printed."""

    def __init__(self, text: str, diagnostics: Sequence[Diagnostic] = ()) -> None:
        super().__init__(text)
        self.diagnostics = list(diagnostics)


def executable() -> str:
    """The cudac program that was installed with this package, or else the one on PATH."""
    try:
        installed = [
            Path(str(file.locate())) for file in importlib.metadata.files("cudac") or [] if file.name == "cudac"
        ]
    except importlib.metadata.PackageNotFoundError:
        installed = []
    # `pip install --target` moves the program there, and does not say so in the package's list of files.
    places = [Path(__file__).absolute().parents[1] / "bin/cudac", *installed]
    found = next((str(place) for place in places if place.is_file()), None) or shutil.which("cudac")
    if not found:
        raise BuildError("there is no cudac program on PATH")
    return found


def load(
    source: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
    name: str | None = None,
    libs: str | Sequence[str] = (),
    flags: str | Sequence[str] = (),
    *,
    arch: str | Sequence[str] = (),
    include_dirs: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] = (),
) -> Any:
    """Builds CUDA code, and returns it as a module if it defines `PyInit_<name>`, or else as a `ctypes.CDLL`.

    `source` is the code itself, the path of a file, or a list of either. `flags` holds nvcc, host and linker flags:
    one string is cut into words as a shell would, and the items of a list are literal. `arch` names architectures,
    such as "sm_90", in place of those of the GPUs that are present. Raises `BuildError`.
    """
    sources = [_read_source(each) for each in _as_list(source)]
    if not sources:
        raise ValueError("there is no source to build")
    code = "\n".join(text for _, text in sources)
    if name is None:
        defined = re.search(r"\bPyInit_(\w+)|\bPYBIND11_MODULE\(\s*(\w+)", code)
        first = sources[0][0]
        name = defined[1] or defined[2] if defined else re.sub(r"(?a)\W", "_", first.stem) if first else "module"
    if not re.fullmatch(r"\w+", name, re.ASCII):
        raise ValueError(f"name must be letters, digits and underscores, not {name!r}")

    with _locked_directory(name) as directory:
        arguments = []
        for index, (file, text) in enumerate(sources):
            if file is None:
                file = directory / f"{name}{f'_{index}' if index else ''}.cu"
                file.write_text(text, encoding="utf-8")
            arguments.append(str(file.absolute()))
        library = directory / f"{name}.so"
        arguments += ["--name", name, "-o", str(library), "--kind", "shared"]
        # Otherwise the statics of inline functions and templates would be those of the copy that was loaded first.
        hidden = directory / "hidden.map"
        hidden.write_text("{ local: _Z*; };\n")
        arguments += ["--flags", shlex.join(["-Xlinker", f"--version-script={hidden}"])]
        for option, values in (("--libs", libs), ("--arch", arch)):
            arguments += [f"{option}={each}" for each in _as_list(values) if each]
        for each in _as_list(include_dirs):
            arguments += ["-I", os.path.abspath(each)]
        arguments += ["--flags", flags if isinstance(flags, str) else shlex.join(flags)]
        if _MENTIONS_PYTHON.search(code):
            arguments.append(f"--python={sys.executable}")
        _build(arguments)
        # The loader knows a library by its path, so an edited one needs a new path.
        loaded = library.rename(directory / f"{name}-{uuid.uuid4().hex}.so")
        try:
            return _open(loaded, name)
        finally:
            loaded.unlink()


def _as_list(given: str | os.PathLike[str] | Sequence[str | os.PathLike[str]]) -> list[str | os.PathLike[str]]:
    return [given] if isinstance(given, (str, os.PathLike)) else list(given)


def _read_source(source: str | os.PathLike[str]) -> tuple[Path | None, str]:
    """Its file, if it names one, and its code."""
    if isinstance(source, str) and not re.fullmatch(r"[^\n;{}]*\.(cu|cpp|cc|cxx|c)", source):
        return None, source
    return Path(source), Path(source).read_text(errors="replace")


@contextmanager
def _locked_directory(name: str) -> Iterator[Path]:
    """It is the same for each build of a name, since the cache's keys hold the source's path."""
    directory = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "cudac-python" / name
    directory.mkdir(parents=True, exist_ok=True)
    with (directory / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            yield directory
        finally:
            # A process that was forked meanwhile would keep it.
            fcntl.flock(lock, fcntl.LOCK_UN)


def _build(arguments: list[str]) -> None:
    command = [executable(), "build", "--report", "-", "--quiet", *arguments]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", check=False)
    if result.returncode != 0:
        listed = json.loads(result.stdout)["diagnostics"] if result.stdout else []
        fields = Diagnostic.__dataclass_fields__
        raise BuildError(result.stderr.strip(), [Diagnostic(**{key: each[key] for key in fields}) for each in listed])


def _open(path: Path, name: str) -> Any:
    try:
        library = ctypes.CDLL(str(path))
    except OSError as error:
        message = f"{name} was built, but cannot be loaded: {str(error).removeprefix(f'{path}: ')}"
        raise BuildError(message, [Diagnostic("error", message, None, None, None)]) from None
    if not hasattr(library, f"PyInit_{name}"):
        return library
    loader = importlib.machinery.ExtensionFileLoader(name, str(path))
    module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(name, loader, origin=str(path)))
    loader.exec_module(module)
    return module
