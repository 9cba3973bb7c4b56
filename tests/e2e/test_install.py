"""cudac as a stranger gets it: from its packages, and through FetchContent."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from project import BUILD, KERNEL, ROOT, is_sanitized, need

pytestmark = pytest.mark.xdist_group("packages")

CLIENT = """cmake_minimum_required(VERSION 3.22)
project(client LANGUAGES CXX)
{}
add_executable(client build_module.cpp)
target_link_libraries(client PRIVATE cudac::cudac)
add_custom_target(module ALL COMMAND cudac::cli build ${{CMAKE_SOURCE_DIR}}/k.cu)
"""


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    need("dpkg-shlibdeps")
    directory = tmp_path_factory.mktemp("packages")
    subprocess.run(["cpack", "--config", BUILD / "CPackConfig.cmake", "-B", directory], check=True)
    return directory


@pytest.fixture
def prefix(project, packages):
    """The archive, unpacked; its cudac is the one on PATH."""
    prefix = project.top / "moved here"
    prefix.mkdir()
    project.run("tar", "xf", next(packages.glob("*.tar.gz")), "--strip-components=1", "-C", prefix)
    project.env["PATH"] = project.env["PATH"].replace(str(BUILD), str(prefix / "bin"))
    return prefix


@pytest.mark.real_headers
def test_the_archive_does_the_main_job(project, prefix):
    shutil.copy(prefix / "share/doc/cudac/examples/module/mod.cu", project.dir)
    project.run("cudac", "build", "mod.cu", "--libs", "cublas")
    project.run(sys.executable, "-c", "import ctypes; ctypes.CDLL('./mod.so')")
    project.run("cudac", "build", prefix / "share/cudac/kernels/elementwise.cu", "--kind", "ptx")
    assert (prefix / "share/cudac/report.schema.json").read_text() == (ROOT / "docs/report.schema.json").read_text()


@pytest.mark.skipif(is_sanitized(), reason="a sanitizer adds its own libraries")
def test_the_program_needs_only_the_c_library(project, prefix, packages):
    needed = re.findall(r"NEEDED\s+(\S+)", project.run("objdump", "-p", prefix / "bin/cudac").stdout)
    assert all(re.match(r"libc\.|libm\.|ld-linux", name) for name in needed), needed
    deb = next(packages.glob("*.deb"))
    assert re.fullmatch(r"libc6 \(>= [\d.]+\)\n", project.run("dpkg-deb", "--field", deb, "Depends").stdout)
    project.run("dpkg-deb", "--extract", deb, "root")
    assert project.run("root/usr/bin/cudac", "--version").stdout.startswith("cudac ")


def test_the_man_page(project, prefix):
    result = project.run(need("man"), "--warnings", "cudac", env={"MANPATH": str(prefix / "share/man")})
    assert result.stderr == ""
    assert all(text in result.stdout for text in ("--fail-on-spill", "cache.max_size", "cudac doctor", "sarif"))


# zsh completes only on a terminal, so it gets one, and prints the word that Tab leaves.
ZSH = r"""zmodload zsh/zpty
zpty shell zsh -f
zpty -w shell "fpath=(${(q)1} \$fpath); autoload compinit; compinit -u -D"
zpty -w shell 'finish() { print -r -- ${${(z)BUFFER}[-1]} > found; exit }; zle -N finish; bindkey "^T" finish'
zpty -w shell "$2"$'\t\C-t'
while zpty -r shell line; do :; done
cat found"""
BASH = """source "$1"; read -ra COMP_WORDS <<< "$2"; COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
_cudac cudac "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_completions(project, prefix, shell):
    def complete(line):
        (project.dir / "found").unlink(missing_ok=True)
        arguments = {
            "bash": [BASH, "", prefix / "share/bash-completion/completions/cudac"],
            "zsh": [ZSH, "", prefix / "share/zsh/site-functions"],
            "fish": [
                "source $argv[1]; complete -C $argv[2] | cut -f1",
                prefix / "share/fish/vendor_completions.d/cudac.fish",
            ],
        }
        return set(project.run("timeout", "30", need(shell), "-c", *arguments[shell], line).stdout.split())

    assert complete("cudac doc") == {"doctor"}
    assert complete("cudac build --hid") == {"--hide-symbols"}
    assert complete("cudac build --kind fat") == {"fatbin"}
    assert complete("cudac cache ver") == {"verify"}
    assert complete("cudac config cache.max") == {"cache.max_size"}


def build_client(project, lines, *options):
    project.write("CMakeLists.txt", CLIENT.format(lines))
    project.write("k.cu", KERNEL)
    shutil.copy(ROOT / "examples/api/build_module.cpp", project.dir)
    project.run("cmake", "-B", "out", "-G", "Ninja", *options)
    project.run("ninja", "-C", "out", f"-j{len(os.sched_getaffinity(0))}")
    assert project.call("out/k.so") == 42
    assert "fill(float*)" in project.run("out/client", "k.cu").stdout


def test_find_package(project, prefix):
    build_client(project, "find_package(cudac 0.1 REQUIRED)", f"-DCMAKE_PREFIX_PATH={prefix}")


@pytest.mark.xdist_group("fetch")
@pytest.mark.skipif(is_sanitized(), reason="it builds a cudac of its own, with no sanitizer")
@pytest.mark.tier("fetch")
def test_fetch_content_with_clang_and_catch2_3(project):
    origin = project.top / "origin"
    shutil.copytree(
        ROOT,
        origin,
        ignore=lambda folder, names: [n for n in names if folder == str(ROOT) and n.startswith((".", "build"))],
    )
    for command in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "cudac"]):
        project.run(need("git"), "-C", origin, "-c", "user.name=test", "-c", "user.email=test@localhost", *command)
    lines = f"include(FetchContent)\nFetchContent_Declare(cudac GIT_REPOSITORY file://{origin} GIT_TAG main)\nFetchContent_MakeAvailable(cudac)"
    build_client(project, lines, "-DCMAKE_CXX_COMPILER=clang++", "-DCUDAC_WERROR=ON")
    assert "CMAKE_BUILD_TYPE:STRING=\n" in project.read("out/CMakeCache.txt").decode()

    catch2 = os.environ.get("TEST_CATCH2_3") or pytest.skip("TEST_CATCH2_3 names no prefix with Catch2 3")
    # conda-forge's Catch2 brings a newer libstdc++, which the loader finds beside it.
    linking = "-DCMAKE_EXE_LINKER_FLAGS=-Wl,--allow-shlib-undefined"
    project.run("cmake", "-B", "out", "-DCUDAC_TESTS=ON", f"-DCatch2_DIR={catch2}/lib/cmake/Catch2", linking)
    project.run("ninja", "-C", "out", "unit_tests")
    assert "Catch2 v3" in project.run("out/_deps/cudac-build/tests/unit_tests", "--help").stdout
    project.run("out/_deps/cudac-build/tests/unit_tests")


def test_a_build_that_lacks_libraries_stops_with_the_command_that_installs_them(project):
    hidden = [f"-DCMAKE_FIND_ROOT_PATH={project.dir}", "-DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY"]
    result = project.run("cmake", "-S", ROOT, "-B", "out", *hidden, code=1)
    listed = re.search(r"^libraries=\((.*?)\)", (ROOT / "scripts/setup.sh").read_text(), re.MULTILINE | re.DOTALL)[1]
    assert set(re.search(r"sudo apt install (.*)", result.stderr)[1].split()) == set(listed.split())
