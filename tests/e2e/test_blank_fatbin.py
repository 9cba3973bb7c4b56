"""With `-g` or clang, a kernel edit skips the host compile where that cannot change its object."""

import pytest
from project import KERNEL, need

# The fatbin's length then changes only in large steps.
FLAGS = ["-c", "k.cu", "-Xfatbin=-compress=false"]


def compare(project, *flags, **options):
    """The stages that ran, in a build that gives nvcc's object and messages."""
    theirs = project.nvcc_with_our_names(*FLAGS, *flags)
    expected = project.read("k.o")
    (project.dir / "k.o").unlink()
    report = project.launch(*FLAGS, *flags, **options)
    assert (report.stderr, project.read("k.o")) == (theirs.stderr, expected)
    return report.kinds("ran")


@pytest.mark.parametrize(
    "flags",
    ["-g -lineinfo", *(pytest.param(each, marks=pytest.mark.tier("heavy")) for each in ["-g -rdc=true", "-g -G"])],
)
def test_an_edit_within_a_line_of_a_kernel_skips_the_host_compile(project, flags):
    project.write("k.cu", KERNEL)
    assert "host_compile" in compare(project, *flags.split())
    project.edit("k.cu", "1.0f", "2.0f")
    ran = compare(project, *flags.split())
    assert "ptxas" in ran and "host_compile" not in ran


@pytest.mark.parametrize(
    ("old", "new"),
    [("1.0f; ", "1.0f;\n"), ("1.0f", "tanhf(x[1]) / x[2]"), ("42", "43")],
    ids=["a line more", "a longer fatbin", "host code"],
)
def test_an_edit_that_shows_in_the_debug_data_or_the_code_compiles_again(project, old, new):
    project.write("k.cu", KERNEL)
    project.launch(*FLAGS, "-g")
    project.edit("k.cu", old, new)
    assert "host_compile" in compare(project, "-g")


def test_a_host_compile_that_warned_runs_again(project):
    project.write("k.cu", KERNEL + "int lacks(int x) { if (x) return 1; }\n")
    missed = [miss for stage in project.launch(*FLAGS, "-g")["stages"] for miss in stage.get("missed_shortcuts", [])]
    assert [miss["name"] for miss in missed if "warning" in miss["reason"]] == ["blank_fatbin"]
    project.edit("k.cu", "1.0f", "2.0f")
    assert "host_compile" in compare(project, "-g")


@pytest.mark.parametrize("debug", [[], ["-g"]], ids=["plain", "debug"])
def test_clang_is_skipped_only_without_debug_data(project, debug):
    flags = ["-ccbin", need("clang++"), *debug]
    script = r"""asm(".pushsection .debug_gdb_scripts, \"MS\", @progbits, 1\n.asciz \"a.py\"\n.popsection");"""
    project.write("k.cu", f"{KERNEL}#ifndef __CUDA_ARCH__\n{script}\n#endif\n")
    project.launch(*FLAGS, *flags)
    project.edit("k.cu", "1.0f", "2.0f")
    assert ("host_compile" in compare(project, *flags)) == bool(debug)


def test_debug_data_that_a_wrapper_asks_of_clang_is_noticed(project):
    wrapper = project.script("bin/clang++", f'exec {need("clang++")} -g "$@"')
    project.write("k.cu", KERNEL)
    assert "no flag asked for" in project.launch(*FLAGS, "-ccbin", wrapper, whole=True)["fallback"]
