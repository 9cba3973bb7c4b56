"""A directory with a home, a cache and an environment of its own, and the real cudac and nvcc to run in it."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import jsonschema
import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TEST_BUILD_DIR", ROOT / "build"))
CUDAC = str(BUILD / "cudac")
SCHEMA = jsonschema.Draft202012Validator(json.loads((ROOT / "docs/report.schema.json").read_text()))
TOOLS = {
    "preprocess",
    "cudafe",
    "cicc",
    "ptxas",
    "fatbinary",
    "host_compile",
    "assemble",
    "device_link",
    "link",
    "archive",
}
PROGRAMS_OF_TIERS = {
    "servers": ("nginx", "redis-server", "minio", "sshd"),
    "browser": ("chromium",),
    "clang": ("clang++", "clangd"),
    "packages": ("dpkg-shlibdeps",),
}

KERNEL = """__global__ void fill(float* x) { x[threadIdx.x] = 1.0f; }
extern "C" int answer(float* x) {
    if (x) fill<<<1, 32>>>(x);
    return 42;
}
"""


HEAVY_TEMPLATE = """template <int N> __global__ void heavy(float* x) {
#pragma unroll
    for (int i = 0; i < 200; ++i) x[i] = tanhf(x[i + 1] * N) + expf(x[i + 2]);
}
"""


def heavy_kernels(count):
    return HEAVY_TEMPLATE + "".join(f"template __global__ void heavy<{n}>(float*);\n" for n in range(count))


# cicc's optimiser takes so much longer over this than its front end that it loses the race on a busy machine too.
HEAVY = heavy_kernels(8)


def directory_of_tools(nvcc):
    listing = subprocess.run([nvcc, "--dryrun", "-E", "-x", "cu", "/dev/null"], capture_output=True, text=True)
    return Path(re.search(r"_HERE_=(.*)", listing.stderr)[1]).resolve()


def default_nvcc():
    """The nvcc on PATH may be a script that calls the real one. A test that wants such a wrapper writes its own."""
    nvcc = shutil.which("nvcc")
    return str(directory_of_tools(nvcc) / "nvcc") if nvcc and Path(nvcc).read_bytes().startswith(b"#!") else nvcc


@dataclass
class Toolchain:
    name: str = "default"
    nvcc: str = default_nvcc()
    flags: tuple = ()

    @property
    def bin(self):
        return directory_of_tools(self.nvcc)

    @property
    def has_seed(self):
        return "--frandom-seed" in subprocess.run([self.nvcc, "--help"], capture_output=True, text=True).stdout


def toolchains():
    toolkits = [Toolchain(Path(root).name, f"{root}/bin/nvcc") for root in os.environ.get("TEST_TOOLKITS", "").split()]
    compilers = [Toolchain(name, flags=("-ccbin", name)) for name in os.environ.get("TEST_HOST_COMPILERS", "").split()]
    return [Toolchain(), *toolkits, *compilers]


def shortcuts_in_manual():
    """Whether each is on by default, by name."""
    rows = re.findall(r"^\| `(\w+)` \| (on|off) \|", (ROOT / "docs/how-it-works.md").read_text(), re.MULTILINE)
    return {name: default == "on" for name, default in rows}


def long_only():
    if not os.environ.get("TEST_LONG"):
        pytest.skip("it is left out to keep the suite short; set TEST_LONG=1")


def reason_to_skip(tier_name):
    is_asked_for = {tier_name, "all"} & set(os.environ.get("TEST_TIERS", "").split())
    return None if is_asked_for else f"it has a tier of its own; set TEST_TIERS={tier_name}"


def tier(name):
    """For fixtures and helpers. A test takes the marker of this name, which spares it its fixtures too."""
    if reason := reason_to_skip(name):
        pytest.skip(reason)


def cases(values, *, tier, but):
    """Parameters that belong to a tier, except those in `but`, which stand for the rest in every run."""
    assert set(but) <= set(values)
    return [pytest.param(value, marks=() if value in but else pytest.mark.tier(tier)) for value in values]


def is_sanitized():
    return "CUDAC_SANITIZE:STRING=\n" not in (BUILD / "CMakeCache.txt").read_text()


def need(program):
    """Its path. The test is skipped if it is missing, or belongs to a tier that was not asked for."""
    for name, programs in PROGRAMS_OF_TIERS.items():
        if program in programs:
            tier(name)
    return shutil.which(program, path=os.environ["PATH"] + ":/usr/sbin") or pytest.skip(f"{program} is not installed")


def cuda_extras():
    """The prefix that has CUTLASS, nvdisasm and cuobjdump."""
    return Path(os.environ.get("TEST_CUDA_EXTRAS") or pytest.skip("TEST_CUDA_EXTRAS is not set"))


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
    return result


def descendants(pid):
    """Their names, by process id."""
    found = {}
    try:
        for task in Path(f"/proc/{pid}/task").iterdir():
            for child in map(int, (task / "children").read_text().split()):
                found[child] = Path(f"/proc/{child}/comm").read_text().strip()
                found.update(descendants(child))
    except OSError:
        pass
    return found


class Report(dict):
    stderr = ""

    def kinds(self, status):
        return {stage["kind"] for stage in self["stages"] if stage["status"] == status} & TOOLS

    @property
    def result(self):
        return self["cache"]["result"]

    @property
    def hints(self):
        return " ".join(each["hint"] or "" for each in self["diagnostics"])


class Project:
    made = []  # noqa: RUF012
    first_cache = None  # A directory of which each new project's cache is a copy.

    def __init__(self, top, toolchain=None):
        self.top, self.toolchain = top, toolchain or Toolchain()
        self.dir, self.cache, self.tmp = top / "work", top / "cache", top / "tmp"
        for directory in (self.dir, self.tmp, top / "home"):
            directory.mkdir(parents=True, exist_ok=True)
        if Project.first_cache:
            shutil.copytree(Project.first_cache, self.cache, dirs_exist_ok=True)
        foreign = re.compile(
            "CI$|CUDAC_|THEANO|XDG_|NVCC_|CUDA_(ROOT|HOME|PATH)|MAKEFLAGS|GITHUB_|AWS_|SLURM_|CARGO_MAKEFLAGS|NO_COLOR|GCC_COLORS|LD_LIBRARY_PATH|PYTEST|PWD|INCLUDES"
        )
        self.env = {name: value for name, value in os.environ.items() if not foreign.match(name)}
        self.env.update(HOME=str(top / "home"), TMPDIR=str(self.tmp), CUDAC_CACHE_DIR=str(self.cache))
        self.env["CUDAC_RESUME_IDLE_TIMEOUT"] = "60"
        # Work in the background would race with what most tests count.
        self.env["CUDAC_RESUME_WHEN_IDLE"] = "false"
        Project.made.append(self)
        self.env["PATH"] = f"{Path(self.toolchain.nvcc).parent}:{BUILD}:{self.env['PATH']}"

    def with_light_headers(self):
        """Has nvcc, and cudac with it, find light/cuda_runtime.h before the toolkit's.

        nvcc adds this variable after its own -I, but -iquote is searched first wherever it stands.
        """
        self.env["INCLUDES"] = f'-iquote "{Path(__file__).with_name("light")}"'
        return self

    def write(self, name, text):
        file = self.dir / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    def script(self, name, text):
        file = self.write(name, f"#!/bin/sh\n{text}\n")
        file.chmod(0o755)
        return str(file)

    def edit(self, name, old, new):
        text = (self.dir / name).read_text()
        assert old in text
        self.write(name, text.replace(old, new))

    def read(self, name):
        return (self.dir / name).read_bytes()

    def options(self, env=None, cwd=".", **more):
        return {"cwd": self.dir / cwd, "env": {**self.env, **(env or {})}, "text": True, "errors": "replace", **more}

    def start(self, *command, **options):
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **self.options(**options))

    def run(self, *command, code=0, **options):
        result = subprocess.run(command, capture_output=True, timeout=900, **self.options(**options))
        assert code is None or result.returncode == code, result.stdout[-3000:] + result.stderr[-3000:]
        return result

    def cudac(self, *arguments, **options):
        return self.run(CUDAC, *arguments, **options)

    def checked(self, text, stderr, whole):
        report = Report(json.loads(text))
        report.stderr = stderr
        SCHEMA.validate(report)
        assert (report["fallback"] is not None) == whole, report["fallback"]
        return report

    def build(self, *arguments, whole=False, **options):
        flags = ["--flags", " ".join(self.toolchain.flags)] if self.toolchain.flags else []
        result = self.cudac("build", *arguments, *flags, "--report", "-", **options)
        return self.checked(result.stdout, result.stderr, whole)

    def launch(self, *arguments, whole=False, env=None, **options):
        """`cudac nvcc`, with the report that it leaves in report.dir."""
        reports = self.top / "reports"
        shutil.rmtree(reports, ignore_errors=True)
        result = self.cudac(
            "nvcc", *self.toolchain.flags, *arguments, env={"CUDAC_REPORT_DIR": str(reports), **(env or {})}, **options
        )
        (file,) = reports.iterdir()
        report = self.checked(file.read_text(), result.stderr, whole)
        report.stdout, report.code = result.stdout, result.returncode
        return report

    def nvcc(self, *arguments, **options):
        return self.run(self.toolchain.nvcc, *self.toolchain.flags, *arguments, **options)

    def nvcc_with_our_names(self, *arguments, **options):
        """nvcc's own build, with the temporary files at the paths where cudac has them."""
        kept = self.top / "kept"
        shutil.rmtree(kept, ignore_errors=True)
        kept.mkdir()
        command = [self.toolchain.nvcc, *self.toolchain.flags, "--keep", "--keep-dir", "/proc/self/fd/199", *arguments]
        return self.run("bash", "-c", 'exec "$@" 199<"$0"', kept, *command, **options)

    def call(self, library, function="answer"):
        code = "import ctypes, sys; print(getattr(ctypes.CDLL(sys.argv[1]), sys.argv[2])(None))"
        return int(self.run(sys.executable, "-ISc", code, self.dir / library, function).stdout)

    def browse(self, html):
        """The page's DOM once its scripts have run."""
        flags = (
            "--headless --no-sandbox --disable-gpu --disable-background-networking --window-size=1280,800 --dump-dom"
        )
        no_hosts, page = "--host-resolver-rules=MAP * ~NOTFOUND", self.write("page.html", html)
        return self.run(need("chromium"), *flags.split(), no_hosts, page.as_uri(), env={"TMPDIR": "/tmp"}).stdout

    def stats(self):
        return json.loads(self.cudac("cache", "stats", "--json").stdout)

    def heads(self):
        return json.loads(self.cudac("resume", "list", "--json").stdout)

    def entries(self):
        return sorted(self.cache.glob("v1/??/*.[mnf]"))

    def evict(self, *labels):
        for entry in json.loads(self.cudac("cache", "list", "--json").stdout):
            if entry["what"].startswith(labels):
                (self.cache / "v1" / entry["key"][:2] / f"{entry['key']}.m").unlink()

    def fake_gpus(self, *capabilities, version=99000):
        """Variables that make a stand-in driver with these GPUs the one that is loaded."""
        directory = self.top / f"driver{capabilities}{version}".replace(" ", "")
        directory.mkdir(exist_ok=True)
        source = Path(__file__).with_name("fake_driver.c")
        defines = [
            f"-DGPUS={''.join(f'{each},' for each in capabilities)}",
            f"-DVERSION={version}",
            f'-DLOG="{self.top}/driver.log"',
        ]
        self.run("gcc", "-shared", "-fPIC", *defines, source, "-o", directory / "libcuda.so.1")
        return {"LD_LIBRARY_PATH": str(directory)}
