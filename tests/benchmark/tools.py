"""nvcc, cudac and the other caches, each behind one way to call it and one way to empty it."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Tool:
    name: str
    prefix: list[str]
    cache: Path | None = None
    variables: dict[str, str] = field(default_factory=dict)

    def run(self, command: Sequence[str], directory: Path) -> float:
        """Seconds from the start of the process to its end."""
        environment = {**os.environ, **self.variables}
        start = time.perf_counter()
        result = subprocess.run(command, cwd=directory, env=environment, capture_output=True, check=False)
        seconds = time.perf_counter() - start
        if result.returncode != 0:
            raise RuntimeError(f"{' '.join(command)} failed:\n{result.stderr.decode(errors='replace')}")
        return seconds

    def time(self, arguments: Sequence[str], directory: Path) -> float:
        return self.run([*self.prefix, *arguments], directory)

    def build(self, arguments: Sequence[str], directory: Path) -> float:
        """Each tool has an output of its own: what replacing a file costs depends on how the last one wrote it."""
        return self.time([*arguments, "-o", "".join(filter(str.isalnum, self.name)) + ".out"], directory)

    def empty(self) -> None:
        if self.cache:
            shutil.rmtree(self.cache, ignore_errors=True)

    def settle(self) -> None:
        """Waits for work in the background, which would slow the next tool down."""

    def close(self) -> None:
        """Stops whatever the tool has left running."""


class Sccache(Tool):
    """Its server is started beforehand, so that no timing includes that."""

    def empty(self) -> None:
        self.close()
        super().empty()
        self.control("--start-server")

    def close(self) -> None:
        self.control("--stop-server")

    def control(self, action: str) -> None:
        quiet = subprocess.DEVNULL
        subprocess.run(
            [self.prefix[0], action], env={**os.environ, **self.variables}, stdout=quiet, stderr=quiet, check=False
        )


class Cudac(Tool):
    def empty(self) -> None:
        """cudac remembers which heads it has seen under a cache's path, so the path changes too."""
        assert self.cache
        self.close()
        super().empty()
        self.cache.parent.mkdir(parents=True, exist_ok=True)
        self.cache = Path(tempfile.mkdtemp(dir=self.cache.parent))
        self.variables["CUDAC_CACHE_DIR"] = str(self.cache)

    def settle(self) -> None:
        while any(head["state"] != "waiting" for head in json.loads(self.resume("list") or "[]")):
            time.sleep(0.2)

    def close(self) -> None:
        self.resume("stop")

    def resume(self, action: str) -> bytes:
        """Empty from a release that has no such command."""
        command = [self.prefix[0], "resume", action, "--json"]
        return subprocess.run(command, env={**os.environ, **self.variables}, capture_output=True, check=False).stdout


def cudac_tool(name: str, prefix: list[str], scratch: Path, **settings: str) -> Tool:
    cache = scratch / "cache" / "".join(c for c in name if c.isalnum())
    # Work in the idle time would slow the next tool down, so it is on only where it is the point.
    return Cudac(name, prefix, cache, {"CUDAC_CACHE_DIR": str(cache), "CUDAC_RESUME_WHEN_IDLE": "false", **settings})


def peers(nvcc: str, scratch: Path) -> list[Tool]:
    """ccache and sccache, where they are on PATH."""
    found: list[Tool] = []
    if ccache := shutil.which("ccache"):
        cache = scratch / "cache" / "ccache"
        found.append(Tool("ccache", [ccache, nvcc], cache, {"CCACHE_DIR": str(cache)}))
    if sccache := shutil.which("sccache"):
        cache = scratch / "cache" / "sccache"
        variables = {"SCCACHE_DIR": str(cache), "SCCACHE_SERVER_UDS": str(scratch / "sccache.socket")}
        found.append(Sccache("sccache", [sccache, nvcc], cache, variables))
    return found
