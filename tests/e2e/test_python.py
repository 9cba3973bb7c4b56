"""The Python package, from the checkout. test_release.py installs it."""

import re
import sys

from project import KERNEL, ROOT
from test_exec import EXTENSION

LOAD = """import cudac, pathlib, sys
code = pathlib.Path("tiny.cu").read_text()
assert cudac.load(code).answer() == 42 and cudac.load(code.replace("42", "N"), flags=["-DN=4 + 3"]).answer() == 7
shared = 'inline int& kept() { static int v = N; return v; }\\nextern "C" int get() { return kept(); }'
assert [cudac.load(shared, libs="", flags=f"-DN={n} -x c++").get() for n in (1, 2)] == [1, 2]
assert cudac.load("k.cu", libs="m").answer(None) == 42
parts = ['#include <h.h>\\nextern "C" int answer(void*); extern "C" int sum() { return answer(0) + H + __CUDA_ARCH_LIST__; }', pathlib.Path("k.cu")]
assert cudac.load(parts, arch="sm_86", include_dirs=[pathlib.Path("head ers")]).sum() == 42 + 5 + 860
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
FROM_CHECKOUT = {"PYTHONPATH": str(ROOT / "python"), "PYTHONDONTWRITEBYTECODE": "1"}


def check_load(project, python, env):
    project.write("tiny.cu", EXTENSION)
    project.write("k.cu", KERNEL)
    project.write("head ers/h.h", "#define H 5")
    assert project.run(python, "-c", LOAD, env=env).stdout == LOADED


def test_load_returns_a_module_or_a_library_or_raises(project):
    check_load(project, sys.executable, FROM_CHECKOUT)


def test_the_module_runs_the_program_and_all_name_one_version(project):
    version = project.run(
        sys.executable, "-c", "import cudac; print(cudac.__version__)", env=FROM_CHECKOUT
    ).stdout.strip()
    assert project.run(sys.executable, "-m", "cudac", "--version", env=FROM_CHECKOUT).stdout.split()[:2] == [
        "cudac",
        version,
    ]
    project.run(sys.executable, "-m", "cudac", "build", "absent.cu", env=FROM_CHECKOUT, code=2)
    for file in ("pyproject.toml", "packaging/conda/recipe.yaml"):
        assert re.search(r'^ *version ?[=:] "(.*)"', (ROOT / file).read_text(), re.MULTILINE)[1] == version
    assert f"\n## {version}\n" in (ROOT / "CHANGELOG.md").read_text()
