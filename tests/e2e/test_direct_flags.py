"""Compiler flags among the arguments of `build` and `run`."""

import shlex
import sys

import pytest
from project import KERNEL


def planned(project, *arguments):
    return shlex.split(project.cudac("build", *arguments, "--dry-run").stdout)


@pytest.mark.parametrize(
    "flags",
    [
        "-O2 -lineinfo -lcublas",
        "-Xptxas -v -Xcompiler -Wall,-Wextra -std=c++17 --use_fast_math -maxrregcount 32",
        "-gencode arch=compute_80,code=sm_80 -gencode=arch=compute_90,code=sm_90 -rdc=true --threads 0",
        "-fno-strict-aliasing -march=x86-64 -iquote 'a b' -Werror -z now -U X -isystem d -l m -pthread",
        "-Wl,--whole-archive libx.a -Wl,--no-whole-archive",
    ],
)
def test_they_mean_what_they_do_in_flags(project, flags):
    assert planned(project, *shlex.split(flags), "k.cu") == planned(project, "k.cu", "--flags", flags)


@pytest.mark.parametrize(
    "line, kind",
    [
        ("-c k.cu -o k.o", "object"),
        ("--device-c k.cu --output-file k.o", "object"),
        ("-ptx k.cu", "ptx"),
        ("-lib k.cu -o libk.a", "static"),
        ("-shared k.cu -o plugin", "shared"),
        ("-O2 k.cu -o libk.so.1", "shared"),
        ("-O2 k.cu -o train", "executable"),
        ("-O2 k.cu -o my.solver", "executable"),
        ("k.cu -o plugin", "shared"),
    ],
)
def test_the_kind_is_the_one_that_nvcc_would_make(project, line, kind):
    assert planned(project, *line.split()) == planned(project, *line.split(), "--kind", kind)


def test_cudacs_own_options_win_and_slips_are_caught(project):
    command = planned(project, "k.cu", "-v", "-qv", "-j2", "-Ia,b", "-ok.so", "--arch", "80", "-arch=sm_90")
    assert "-v" not in command and "k.so" in command and "sm_90" not in " ".join(command)
    assert "did you mean --fail-on-spill" in project.cudac("build", "k.cu", "--fail-on-spil", code=2).stderr
    assert "needs a value" in project.cudac("build", "k.cu", "--dry-run", "-Xptxas", code=2).stderr
    assert "does not fit --kind" in project.cudac("build", "k.cu", "-c", "--kind", "ptx", "--dry-run", code=2).stderr


def test_an_nvcc_command_line_with_its_first_word_changed(project):
    project.write("k.cu", KERNEL + "int main(int count, char**) { return VALUE + count; }")
    line = ["-O3", "--use_fast_math", "-std=c++17", "-DVALUE=6", "-arch=sm_80", "k.cu", "-lm", "-o", "train"]
    project.cudac("build", *line)
    project.run("./train", code=7)
    project.cudac("run", *line, "--", "-O3", code=8)
    assert "fill(float*)  sm_80" in project.cudac("inspect", *line).stdout


def test_help_and_zero(project):
    assert project.cudac("help").stdout == project.cudac("--help").stdout
    assert project.cudac("help", "inspect").stdout == project.cudac("inspect", "--help").stdout
    assert "did you mean build" in project.cudac("help", "biuld", code=2).stderr
    project.write("k.cpp", "int x;")
    project.cudac("build", "k.cpp", "-c")
    before = project.stats()
    project.cudac("cache", "zero")
    assert before["misses"] == 1 and before.pop("reasons_for_misses")
    assert project.stats() == {**before, "misses": 0, "hit_rate": None}
    assert project.build("k.cpp", "-c").result == "hit"


def test_python_hints(project):
    project.write("m.cpp", "#include <Python.h>\nPyMODINIT_FUNC PyInit_other() { return nullptr; }")
    assert "add --python" in project.build("m.cpp", code=1).hints
    report = project.build("m.cpp", f"--python={sys.executable}", "--name", "m")
    assert "does not export PyInit_m" in report.stderr and "--name other" in report.hints
    assert not project.build("m.cpp", f"--python={sys.executable}", "--name", "other")["diagnostics"]


@pytest.mark.parametrize("slip", ["-use_fastmath", "-extended_lambda", "--use-fast-math", "-dlt0"])
def test_a_slip_for_a_flag_of_nvcc_does_not_pass_for_the_host_compilers(project, slip):
    project.write("k.cu", "")
    assert "did you mean -" in project.cudac("build", "k.cu", "--flags", slip, code=2).stderr
    assert slip in project.cudac("build", "k.cu", "--dry-run", "--flags", f"-Xcompiler {slip}").stdout
