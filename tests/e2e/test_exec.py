"""`cudac exec` puts cudac into a build that knows nothing of it."""

import os
import re
import shutil
import signal
import sys
from pathlib import Path

import pytest
from project import KERNEL, ROOT, long_only

STAND_INS = b"cudac/stand-ins"
EXTENSION = """#include <Python.h>
__global__ void fill(float* x) { *x = 1; }
static PyObject* answer(PyObject*, PyObject*) { return PyLong_FromLong(42); }
static PyMethodDef methods[] = {{"answer", answer, METH_NOARGS, nullptr}, {}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "tiny", nullptr, -1, methods};
PyMODINIT_FUNC PyInit_tiny() { return PyModule_Create(&module); }
"""
SETUP = """import os, shutil, subprocess, sysconfig
from setuptools import Extension, setup

home = os.path.dirname(os.path.dirname(shutil.which("nvcc")))
include = "-I" + sysconfig.get_path("include")
subprocess.check_call([home + "/bin/nvcc", "-c", "-Xcompiler=-fPIC", include, "tiny.cu"])
subprocess.check_call([home + "/bin/nvcc", "-lib", "tiny.o", "-o", "libtiny.a"])
runtime = subprocess.run(["nvcc", "--dryrun", "tiny.o"], capture_output=True, text=True).stderr.split('"-L')[2].split('"')[0]
module = Extension("tiny", ["more.cpp"], extra_objects=["tiny.o"], library_dirs=[runtime], libraries=["cudart_static"])
setup(name="tiny", version="1", ext_modules=[module], options={"build": {"force": True}})
"""
LOAD = """import cudac, pathlib, sys
code = pathlib.Path("tiny.cu").read_text()
assert cudac.load(code).answer() == 42 and cudac.load(code.replace("42", "N"), flags=["-DN=4 + 3"]).answer() == 7
shared = 'inline int& kept() { static int v = N; return v; }\\nextern "C" int get() { return kept(); }'
assert [cudac.load(shared, flags=f"-DN={n} -x c++").get() for n in (1, 2)] == [1, 2]
assert cudac.load("k.cu", libs="m").answer(None) == 42
try:
    cudac.load("__global__ void k() {\\n nothing; }", name="broken")
except cudac.BuildError as error:
    print([(each.line, each.message) for each in error.diagnostics if each.severity == "error"][0], "nothing" in str(error))
try:
    cudac.load('extern "C" int absent; extern "C" int get() { return absent; }', name="unlinked", flags="-x c++")
except cudac.BuildError as error:
    print(error)
"""
LOADED = """(2, 'identifier "nothing" is undefined') True
unlinked was built, but cannot be loaded: undefined symbol: absent
"""


def counts(result):
    """Compiles, and those from the cache."""
    return tuple(map(int, re.search(r"cudac: compiles: (\d+), from the cache: (\d+).*\n\Z", result.stderr).groups()))


def test_make_finds_the_toolkit_it_would_have_and_no_output_names_the_stand_in(project):
    project.env["CUDA_HOME"] = str(project.toolchain.bin.parent)
    project.env["CXX"] = shutil.which("g++")
    project.write("k.cu", KERNEL)
    project.write(
        "main.cpp", '#include <cuda_runtime.h>\nextern "C" int answer(float*);\nint main() { return answer(0); }'
    )
    project.write(
        "Makefile",
        "app: k.o main.o\n\t$(CXX) $^ -L$(CUDA_HOME)/lib64 -Wl,-rpath,$(CUDA_HOME)/lib64 -lcudart_static -o $@\n"
        "k.o: k.cu\n\t$(CUDA_HOME)/bin/nvcc -ccbin $(CXX) -c $<\n"
        "main.o: main.cpp\n\t$(CXX) -g -MD -I$(CUDA_HOME)/include -c $<\n",
    )
    assert counts(project.cudac("exec", "--", "make")) == (2, 0)
    assert counts(project.cudac("exec", "--", "make", "-B")) == (2, 2)
    project.run("./app", code=42)
    assert not any(STAND_INS in project.read(name) for name in ("app", "k.o", "main.o", "main.d"))
    ours = project.read("main.o")
    project.run("make", "-B", "main.o")
    assert project.read("main.o") == ours


def test_a_cmake_build_folder_works_afterwards_and_without_cudac(project):
    shutil.copytree(ROOT / "examples/project", project.dir, dirs_exist_ok=True)
    program = Path(shutil.copy(shutil.which("cudac", path=project.env["PATH"]), project.top))
    project.run(program, "exec", "--", "cmake", "-B", "out", "-G", "Ninja", "-DCMAKE_CUDA_ARCHITECTURES=80")
    assert STAND_INS in project.read("out/CMakeCache.txt")
    compiles, _ = counts(project.run(program, "exec", "--", "cmake", "--build", "out"))
    project.run("cmake", "--build", "out", "--clean-first")
    assert project.stats()["hits"] >= compiles > 0
    built = [file for file in (project.dir / "out").iterdir() if file.is_file() and os.access(file, os.X_OK)]
    assert built and not any(STAND_INS in file.read_bytes() for file in built)
    program.unlink()
    next((project.dir / "out").rglob("*.cu.o")).unlink()
    project.run("cmake", "--build", "out")


def test_the_commands_end_is_execs(project):
    assert "compiled nothing" in project.cudac("exec", "--", "sh", "-c", "exit 7", code=7).stderr
    project.cudac("exec", "sh", "-c", "kill -TERM $$", code=-signal.SIGTERM)
    assert "no such command: 'nothing'" in project.cudac("exec", "--", "nothing", code=127).stderr
    assert "no command" in project.cudac("exec", "--", code=2).stderr
    nested = project.cudac("exec", "--", "cudac", "exec", "--", "cudac", "nvcc", "--version")
    assert nested.stdout == project.nvcc("--version").stdout


def test_a_compilers_own_tools_stand_beside_it_wherever_the_stand_ins_are(project):
    for name in ("gcc", "ar"):
        project.script(f"bin/other-linux-gnu-{name}", f"echo {name}")
    variables = {"CC": f"{project.dir}/bin/other-linux-gnu-gcc", "XDG_DATA_HOME": str(project.dir / "a space")}
    result = project.cudac("exec", "sh", "-c", "echo $CC; $CC; ${CC%gcc}ar", env=variables)
    assert result.stdout.split()[1:] == ["gcc", "ar"] and "stand-ins" in result.stdout


def test_pip_installs_an_extension_from_the_cache_the_second_time(project):
    project.write("tiny.cu", EXTENSION)
    project.write("more.cpp", "int more() { return 1; }")
    project.write("setup.py", SETUP)
    pip = [sys.executable, "-m", "pip", "install", "--no-build-isolation", "--no-index", "--no-cache-dir", "--upgrade"]
    compiles, cached = counts(project.cudac("exec", "--", *pip, "--target", "site", "."))
    assert compiles - cached == 3
    assert counts(project.cudac("exec", "--", *pip, "--target", "site", ".")) == (compiles, compiles)
    assert project.run(sys.executable, "-c", "import tiny; print(tiny.answer())", cwd="site").stdout == "42\n"


@pytest.fixture
def loadable(project):
    project.write("tiny.cu", EXTENSION)
    project.write("k.cu", KERNEL)
    return project


def test_load_returns_a_module_or_a_library_or_raises(loadable):
    variables = {"PYTHONPATH": str(ROOT / "python"), "PYTHONDONTWRITEBYTECODE": "1"}
    assert loadable.run(sys.executable, "-c", LOAD, env=variables).stdout == LOADED


@pytest.mark.parametrize("origin", ["file", "git"])
def test_the_wheel_works_in_a_clean_environment(loadable, origin):
    long_only()
    project, pip = loadable, [sys.executable, "-m", "pip", "--quiet"]
    as_configured = {"env": {name: value for name, value in os.environ.items() if name.startswith(("PIP_", "HOME"))}}
    project.run(sys.executable, "-m", "venv", "--without-pip", "venv")
    requirement = f"git+{ROOT.as_uri()}"
    if origin == "file":
        project.run(*pip, "wheel", ROOT, "--wheel-dir", "wheels", **as_configured)
        (requirement,) = (project.dir / "wheels").glob("cudac-*-py3-none-*.whl")
    project.run(*pip, "--python", "venv/bin/python", "install", requirement, **as_configured)
    project.env["PATH"] = f"{project.toolchain.bin}:/usr/bin:/bin"
    assert project.run("venv/bin/python", "-c", LOAD).stdout == LOADED
    project.run("venv/bin/cudac", "build", "k.cu", "--libs", "cublas")
    assert project.call("k.so") == 42
