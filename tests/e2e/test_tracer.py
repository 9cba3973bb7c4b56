"""The tracer sees every call of the C library by which the supported tools could depend on something."""

import configparser
import fnmatch
import re
import shutil
from pathlib import Path

import pytest
from project import BUILD, ROOT, need

CALLS = configparser.ConfigParser()
CALLS.read(ROOT / "tests/data/libc_calls.ini")
TRACED = {name for names in CALLS["traced"].values() for name in names.split()}
HARMLESS = [name for names in CALLS["harmless"].values() for name in names.split()]
COMMON = "gcc as ld ld.gold ar ccache sh bash env cat which readlink realpath dirname basename expr uname"

LAUNCHER = """#define _GNU_SOURCE
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>
extern char** environ;
int main(int count, char** argv) {
    if (fork() == 0) return LAUNCH;
    wait(0);
    argv[0] = "gcc";
    return execvp("gcc", argv);
}
"""


def symbols(project, file, option):
    return re.findall(r"(?m)^\S* +[UTW] (\w+)(@+GLIBC_)?", project.run("nm", "-D", option, file, code=None).stdout)


def test_the_tracer_wraps_exactly_the_listed_calls(project):
    assert {name for name, _ in symbols(project, BUILD / "src/preloaded.bin", "--defined-only")} - {"mmap"} == TRACED


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_every_call_that_the_tools_import_is_listed(any_toolchain, compiler):
    project = any_toolchain
    top = project.toolchain.bin
    programs = [top / name for name in ("nvcc", "cudafe++", "ptxas", "fatbinary", "nvlink", "../nvvm/bin/cicc")]
    programs += [need(name) for name in (compiler, *COMMON.split())]
    for name in ("cc1", "cc1plus", "collect2", "lto-wrapper", "lto1"):
        programs.append(project.run("gcc", f"-print-prog-name={name}").stdout.strip())
    # The compilers' own code is partly in libraries.
    own = r"=> (\S*lib(?:bfd|stdc\+\+|LLVM|clang-cpp)\S*)"
    files = {
        *programs,
        *(library for each in programs for library in re.findall(own, project.run("ldd", each, code=None).stdout)),
    }
    imported = {
        name: Path(file).name
        for file in files
        for name, of_glibc in symbols(project, file, "--undefined-only")
        if of_glibc
    }
    assert len(imported) > 300
    unlisted = {
        name: file
        for name, file in imported.items()
        if name not in TRACED and not any(fnmatch.fnmatchcase(name, each) for each in HARMLESS)
    }
    assert unlisted == {}


@pytest.mark.parametrize(
    "launch",
    [
        'execl("./static", "static", (char*)0)',
        'execlp("./static", "static", (char*)0)',
        'execle("./static", "static", (char*)0, environ)',
        'fexecve(open("static", O_RDONLY), argv, environ)',
        'execveat(AT_FDCWD, "static", argv, environ, 0)',
        'syscall(SYS_execve, "static", argv, environ)',
    ],
    ids=lambda launch: launch.partition("(")[0],
)
def test_a_static_program_is_noticed_however_it_is_started(project, launch):
    project.write("static.c", 'int main() { return write(2, "it ran\\n", 7) != 7; }')
    project.write("wrapper.c", LAUNCHER.replace("LAUNCH", launch))
    project.run("sh", "-c", "gcc -std=gnu89 -w -static static.c -o static && gcc -std=gnu89 -w wrapper.c -o my-gcc")
    project.write("k.c", "int x;")
    report = project.launch("-c", "k.c", "-ccbin", project.dir / "my-gcc")
    assert "it ran" in report.stderr and "not all of it can be kept: a tool" in report["cache"]["reason"]


def test_a_compiler_that_cannot_load_the_tracer_goes_to_nvcc(project):
    """The loader of glibc 2.28 says this, since the tracer was built for a later one."""
    complaint = "cc1: /lib64/libc.so.6: version \\`GLIBC_2.34' not found (required by ${LD_PRELOAD%%:*})"
    compiler = project.script(
        "old-gcc",
        f'case "$LD_PRELOAD" in /proc/*) echo "{complaint}" >&2; exit 1;; esac\nexec {shutil.which("gcc")} "$@"',
    )
    project.write("k.c", "int x;")
    for report in (
        project.launch("-c", "k.c", "-ccbin", compiler, whole=True),
        project.build("k.c", "--flags", f"-ccbin {compiler}", whole=True),
    ):
        assert "tracer" in report["fallback"] and "GLIBC" not in report.stderr
