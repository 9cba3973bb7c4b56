"""Under `cudac exec`, the randomly named folders of Python's build tools get stable names."""

import os
import re
import shutil
import sys
import time
import zipfile

import pytest
from project import cases, need
from test_exec import counts

HEADER = """inline const char* header_name() { return __FILE__; }
inline int scale(int x) { int unused; return 2 * x; }
"""
HOST = "#include <scale.h>\nconst char* names[] = {__FILE__, header_name(), PLACE};\nint twice(int x) { return scale(x); }\n"
SOURCES = {"k.cu": HOST + "namespace { __global__ void k(int* p) { *p = 1; } }\nvoid* f = (void*)k;\n", "h.cpp": HOST}
COMPILERS = {"k.cu": ["nvcc", "-g", "--no-compress"], "h.cpp": ["g++", "-g", "-Wall"]}


def lay_out(project, word, source, header=HEADER):
    """As pip does. It returns the directory and the command."""
    environment, checkout = project.tmp / f"pip-build-env-{word}", project.tmp / f"pip-req-build-{word}"
    for folder in (environment, checkout):
        folder.mkdir(mode=0o700, exist_ok=True)
    project.write(environment / "include/scale.h", header)
    project.write(checkout / source, SOURCES[source])
    flags = ['-DPLACE="here"', "-MD", "-MF", checkout / "out.d", "-isystem", checkout, f"-I{environment}/include"]
    return checkout, [*COMPILERS[source], *flags, "-c", checkout / source, "-o", checkout / "out.o"]


def under_exec(project, command, cwd, **options):
    return project.cudac("exec", "--", "sh", "-c", 'exec "$@"', "sh", *command, cwd=cwd, **options)


@pytest.mark.parametrize("source", cases(SOURCES, tier="heavy", but=["h.cpp"]))
def test_the_result_is_that_of_the_plain_compiler_in_folders_with_the_stable_names(project, source):
    folder, command = lay_out(project, "XXXXXXXX", source)
    plain = (
        project.nvcc_with_our_names(*command[1:], cwd=folder) if source == "k.cu" else project.run(*command, cwd=folder)
    )
    expected_object, expected_depfile = project.read(folder / "out.o"), project.read(folder / "out.d").decode()
    assert "unused" in plain.stderr
    for word, cached in (("a1b2c3d4", 0), ("e5f6_7h8", 1)):
        for old in project.tmp.glob("pip-*"):
            shutil.rmtree(old)
        folder, command = lay_out(project, word, source)
        result = under_exec(project, command, folder, env={"CUDAC_VERIFY": "1"})
        assert counts(result) == (1, cached)
        assert project.read(folder / "out.o") == expected_object
        assert project.read(folder / "out.d").decode() == expected_depfile.replace("XXXXXXXX", word)
        assert result.stderr.startswith(plain.stderr.replace("XXXXXXXX", word))
    assert project.stats()["verified_same"] == 2

    folder, command = lay_out(project, "i9j0k1l2", source, HEADER.replace("2 * x", "3 * x"))
    assert counts(under_exec(project, command, folder)) == (1, 0)
    assert project.read(folder / "out.o") != expected_object


DECLARING = "#pragma once\n#include <guarded.h>\nnamespace at { struct Tensor; }\nusing Number = int;\n"
COPIES = {
    "declarations": (DECLARING, "#ifndef G\n#define G\nint counts[__COUNTER__ + 1];\n#endif\n", 1),
    "an archive's dates": (DECLARING, "#pragma once\n", 0),
    "an unguarded header": (DECLARING, "#include <once_more.h>\n", 0),
    "a definition": ("#pragma once\nonce_more\n", "", 0),
}


@pytest.mark.parametrize("content", COPIES)
def test_the_dates_of_copies_of_a_header_count_unless_it_only_declares(project, content):
    copy, included, cached = COPIES[content]
    counter = "#define JOIN(a, b) a##b\n#define NAME(n) JOIN(v, n)\n#define once_more int NAME(__COUNTER__) = 1;\n"
    start = 0 if content == "an archive's dates" else int(time.time()) - 10
    for word, dates, expected in (("a1b2c3d4", (1, 1), 0), ("e5f6_7h8", (2, 3), cached)):
        folder, command = lay_out(project, word, "h.cpp", counter + "#include <a.h>\n#include <b.h>\n" + HEADER)
        include = project.tmp / f"pip-build-env-{word}/include"
        project.write(include / "guarded.h", included)
        project.write(include / "once_more.h", "once_more\n")
        for name, date in zip(("a.h", "b.h"), dates):
            os.utime(project.write(include / name, copy), (start + date, start + date))
        assert counts(under_exec(project, command, folder, env={"CUDAC_VERIFY": "1"})) == (1, expected)
    assert project.stats()["verified_same"] == 2


@pytest.mark.parametrize("reason", ["no exec", "the switch", "a folder that others may read", "a macro", "an error"])
def test_the_real_name_stays(project, reason):
    folder, command = lay_out(project, "a1b2c3d4", "h.cpp", "#error broken" if reason == "an error" else HEADER)
    if reason == "an error":
        assert "pip-build-env-a1b2c3d4/include/scale.h:1" in under_exec(project, command, folder, code=1).stderr
        return
    if reason == "a folder that others may read":
        folder.chmod(0o755)
    if reason == "a macro":
        command[command.index('-DPLACE="here"')] = f'-DPLACE="{folder}/data"'
    env = {"CUDAC_SHORTCUTS_OFF": "stable_names"} if reason == "the switch" else {}
    project.cudac(*command, cwd=folder) if reason == "no exec" else under_exec(project, command, folder, env=env)
    assert os.fsencode(folder / ("data" if reason == "a macro" else "h.cpp")) in project.read(folder / "out.o")


def test_a_prefix_map_still_applies(project):
    folder, command = lay_out(project, "a1b2c3d4", "h.cpp")
    command.append(f"-ffile-prefix-map={folder}=.")
    project.run(*command, cwd=folder)
    expected = project.read(folder / "out.o")
    under_exec(project, command, folder)
    assert project.read(folder / "out.o") == expected


def test_a_depfile_keeps_its_absolute_paths_under_base_dir(project):
    folder, command = lay_out(project, "a1b2c3d4", "h.cpp")
    project.run(*command, cwd=project.dir)
    expected = project.read(folder / "out.d").replace(b"\\\n", b"").split()
    under_exec(project, command, project.dir, env={"CUDAC_CACHE_BASE_DIR": str(project.top)})
    assert project.read(folder / "out.d").replace(b"\\\n", b"").split() == expected


BACKEND = """import os, shutil, subprocess, tarfile, zipfile

def build_sdist(directory, config_settings=None):
    with tarfile.open(f"{directory}/tiny-1.tar.gz", "w:gz") as archive:
        archive.add(".", "tiny-1")
    return "tiny-1.tar.gz"

def prepare_metadata_for_build_wheel(directory, config_settings=None):
    shutil.copytree("tiny-1.dist-info", f"{directory}/tiny-1.dist-info")
    return "tiny-1.dist-info"

def build_wheel(directory, config_settings=None, metadata_directory=None):
    import headers
    subprocess.check_call(["g++", "-g", "-DPLACE=0", "-I" + headers.__path__[0], "-c", os.path.abspath("h.cpp"), "-o", "/OBJECT"])
    with zipfile.ZipFile(f"{directory}/tiny-1-py3-none-any.whl", "w") as wheel:
        for name in os.listdir("tiny-1.dist-info"):
            wheel.write(f"tiny-1.dist-info/{name}")
    return "tiny-1-py3-none-any.whl"
"""


def metadata(name):
    return {
        f"{name}-1.dist-info/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n",
        f"{name}-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{name}-1.dist-info/RECORD": "",
    }


@pytest.mark.tier("packages")
@pytest.mark.parametrize("tool", ["pip", "pip with a git URL", "uv", "build"])
def test_a_second_isolated_build_comes_from_the_cache(project, tool):
    (project.dir / "wheels").mkdir()
    with zipfile.ZipFile(project.dir / "wheels/headers-1-py3-none-any.whl", "w") as wheel:
        for name, text in {"headers/__init__.py": "", "headers/scale.h": HEADER, **metadata("headers")}.items():
            wheel.writestr(name, text)
    files = {
        "h.cpp": HOST,
        "backend.py": BACKEND.replace("/OBJECT", str(project.dir / "h.o")),
        "pyproject.toml": '[build-system]\nrequires = ["headers"]\nbuild-backend = "backend"\nbackend-path = ["."]\n',
        "PKG-INFO": "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n",
        **metadata("tiny"),
    }
    for name, text in files.items():
        project.write(f"tiny/{name}", text)
    for step in (["init"], ["add", "."], ["commit", "-m", "tiny"]):
        project.run(need("git"), "-c", "user.name=test", "-c", "user.email=test@localhost", *step, cwd="tiny")
    pip = [sys.executable, "-m", "pip", "wheel", "--no-cache-dir", "--no-deps"]
    command = {
        "pip": lambda: [*pip, "./tiny"],
        "pip with a git URL": lambda: [*pip, f"tiny @ git+{(project.dir / 'tiny').as_uri()}"],
        "uv": lambda: [
            need("uv"),
            "build",
            "--wheel",
            "--no-cache",
            "--no-index",
            "-f",
            "wheels",
            "-p",
            sys.executable,
            "tiny",
        ],
        "build": lambda: [sys.executable, "-m", "build", "--outdir", "built", "tiny"],
    }[tool]()
    offline = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(project.dir / "wheels"), "PYTHONDONTWRITEBYTECODE": "1"}
    for cached in (0, 1):
        assert counts(project.cudac("exec", "--", *command, env=offline)) == (1, cached)
    assert re.search(rb"[XY]{6}/\S*scale.h", project.read("h.o"))


@pytest.mark.tier("packages")
def test_a_second_isolated_editable_install_comes_from_the_cache(project):
    """setuptools compiles in the checkout, into a `tmp*.build-temp`, and pip fetches it for each build."""
    project.write("tiny/h.cpp", HOST)
    project.write("tiny/include/scale.h", HEADER)
    project.write(
        "tiny/pyproject.toml", '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n'
    )
    extension = 'Extension("tiny", ["h.cpp"], include_dirs=["include"], define_macros=[("PLACE", "0")])'
    project.write("tiny/setup.py", f'from setuptools import *\nsetup(name="tiny", ext_modules=[{extension}])\n')
    index = {name: value for name, value in os.environ.items() if name.startswith(("PIP_", "HOME"))}
    for cached in (0, 1):
        pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--prefix", f"site{cached}", "-e", "./tiny"]
        assert counts(project.cudac("exec", "--", *pip, env=index)) == (1, cached)
