"""`cudac exec` puts cudac into a build that knows nothing of it."""

import re
import shutil
import signal
import sys

from project import KERNEL, ROOT, need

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


def counts(result):
    """Compiles, and those from the cache."""
    return tuple(map(int, re.search(r"cudac: compiles: (\d+), from the cache: (\d+).*\n\Z", result.stderr).groups()))


def test_a_makefile_that_spells_out_the_compilers_paths_is_served(project):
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
    ours = project.read("main.o")
    project.run("make", "-B", "main.o")
    assert project.read("main.o") == ours


def test_a_cmake_folder_that_was_configured_without_exec_is_served(project):
    shutil.copytree(ROOT / "examples/project", project.dir, dirs_exist_ok=True)
    project.run("cmake", "-B", "out", "-G", "Ninja", "-DCMAKE_CUDA_ARCHITECTURES=80")
    build = ["exec", "--", "cmake", "--build", "out", "--clean-first"]
    assert [counts(project.cudac(*build)) for _ in range(2)] == [(2, 0), (2, 2)]


INSTALLS = """cmake_minimum_required(VERSION 3.18)
project(p C)
find_library(CUDART cudart HINTS $ENV{CUDA_HOME}/lib64 $ENV{CUDA_HOME}/lib REQUIRED)
add_library(k SHARED k.c)
target_include_directories(k PUBLIC $ENV{CUDA_HOME}/include)
target_link_libraries(k PUBLIC ${CUDART})
set_target_properties(k PROPERTIES INSTALL_RPATH "$ORIGIN")
install(TARGETS k EXPORT k)
install(EXPORT k DESTINATION lib/cmake)
"""


def test_what_is_configured_and_installed_is_the_same_as_without(project):
    project.env["CUDA_HOME"] = str(project.toolchain.bin.parent)
    project.write("CMakeLists.txt", INSTALLS)
    project.write("k.c", "int cudaDeviceReset(void); int k(void) { return cudaDeviceReset(); }")
    build = "rm -rf out to; cmake -B out -DCMAKE_INSTALL_PREFIX=to && cmake --build out && cmake --install out"
    build += (
        "; ldd to/lib/libk.so | cut -d'(' -f1 > to/libraries; command -v gcc nvcc > to/paths; cp out/CMakeCache.txt to"
    )
    installed = []
    for launcher in ([], ["cudac", "exec", "--"]):
        project.run(*launcher, "sh", "-ec", build)
        installed.append({file: file.read_bytes() for file in (project.dir / "to").rglob("*") if file.is_file()})
    assert installed[0] == installed[1] and project.stats()["misses"] > 0


def test_ccache_and_wrappers_stay_in_front_of_the_real_compiler(project):
    need("ccache")
    project.write("a.c", "int main(void) { return RELEASE; }")
    for release in (1, 22):
        wrapper = project.script("bin/gcc", f'exec gcc -DRELEASE={release} "$@"')
        assert counts(project.cudac("exec", "ccache", wrapper, "-c", "a.c")) == (1, 0)
        project.run("sh", "-c", "gcc a.o && ./a.out", code=release)


def test_a_static_program_s_compilers_are_caught_and_sanitized_programs_run(project):
    project.write("start.c", "#include <unistd.h>\nint main(int n, char** words) { execvp(words[1], words + 1); }")
    project.run("gcc", "-static", "start.c", "-o", "start")
    assert counts(project.cudac("exec", "./start", "gcc", "-c", "start.c")) == (1, 0)
    project.run("gcc", "-fsanitize=address", "start.c", "-o", "checked")
    project.cudac("exec", "./checked", "true")
    project.cudac("exec", "env", "ASAN_OPTIONS=", "./checked", "true")

    project.run("cp", "start", "static-gcc")
    missed = "env -i /bin/true; ./static-gcc true; (exec -a other gcc -c start.c) || true"
    assert project.cudac("exec", "bash", "-c", missed).stderr.splitlines()[-1] == (
        "cudac: the command compiled nothing through cudac. Not caught: 'true', which was started with other variables; "
        "'static-gcc', which is statically linked or changes its user; 'gcc', which was started under another name"
    )


def test_options_reach_every_compile_and_results_are_shared_with_direct_calls(project):
    project.write("sub/a.c", "int x;")
    project.cudac("gcc", "-c", "a.c", cwd="sub", env={"CUDAC_CACHE_DIR": str(project.dir / "other")})
    result = project.cudac("exec", "--explain", "--set", "cache.dir=other", "--", "sh", "-c", "cd sub; gcc -c a.c")
    assert counts(result) == (1, 1) and "nothing changed" in result.stderr


def test_the_commands_end_is_execs(project):
    assert "compiled nothing" in project.cudac("exec", "--", "sh", "-c", "exit 7", code=7).stderr
    project.cudac("exec", "sh", "-c", "kill -TERM $$", code=-signal.SIGTERM)
    assert "no such command: 'nothing'" in project.cudac("exec", "--", "nothing", code=127).stderr
    assert "no command" in project.cudac("exec", "--", code=2).stderr
    nested = project.cudac("exec", "--", "cudac", "exec", "--", "cudac", "nvcc", "--version")
    assert nested.stdout == project.nvcc("--version").stdout


def test_pip_installs_an_extension_from_the_cache_the_second_time(project):
    project.write("tiny.cu", EXTENSION)
    project.write("more.cpp", "int more() { return 1; }")
    project.write("setup.py", SETUP)
    pip = [sys.executable, "-m", "pip", "install", "--no-build-isolation", "--no-index", "--no-cache-dir", "--upgrade"]
    compiles, cached = counts(project.cudac("exec", "--", *pip, "--target", "site", "."))
    assert compiles - cached == 3
    assert counts(project.cudac("exec", "--", *pip, "--target", "site", ".")) == (compiles, compiles)
    assert project.run(sys.executable, "-c", "import tiny; print(tiny.answer())", cwd="site").stdout == "42\n"
