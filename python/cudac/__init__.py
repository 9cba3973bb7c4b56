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

__all__ = ["BuildError", "Diagnostic", "executable", "load"]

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
        installed = [file for file in importlib.metadata.files("cudac") or [] if file.name == "cudac"]
    except importlib.metadata.PackageNotFoundError:
        installed = []
    found = str(installed[0].locate()) if installed else shutil.which("cudac")
    if not found:
        raise BuildError("there is no cudac program on PATH")
    return found


def load(
    source: str | os.PathLike[str],
    name: str | None = None,
    libs: str | Sequence[str] = (),
    flags: str | Sequence[str] = (),
) -> Any:
    """Builds CUDA code, and returns it as a module if it defines `PyInit_<name>`, or else as a `ctypes.CDLL`.

    `source` is the code itself, or the path of a file. `flags` holds nvcc, host and linker flags: one string is cut
    into words as a shell would, and the items of a list are literal. Raises `BuildError`.
    """
    is_code = isinstance(source, str) and not re.fullmatch(r"[^\n;{}]*\.(cu|cpp|cc|cxx|c)", source)
    file = None if is_code else Path(source)
    code = str(source) if file is None else file.read_text(errors="replace")
    if name is None:
        defined = re.search(r"\bPyInit_(\w+)|\bPYBIND11_MODULE\(\s*(\w+)", code)
        name = defined[1] or defined[2] if defined else re.sub(r"\W", "_", file.stem) if file else "module"
    if not re.fullmatch(r"\w+", name, re.ASCII):
        raise ValueError(f"name must be letters, digits and underscores, not {name!r}")

    with _locked_directory(name) as directory:
        if file is None:
            file = directory / f"{name}.cu"
            file.write_text(code, encoding="utf-8")
        library = directory / f"{name}.so"
        arguments = [str(file.absolute()), "--name", name, "-o", str(library), "--kind", "shared"]
        # Otherwise the statics of inline functions and templates would be those of the copy that was loaded first.
        hidden = directory / "hidden.map"
        hidden.write_text("{ local: _Z*; };\n")
        arguments += ["--flags", shlex.join(["-Xlinker", f"--version-script={hidden}"])]
        for each in [libs] if isinstance(libs, str) else libs:
            arguments += ["--libs", each]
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
