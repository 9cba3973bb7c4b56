"""`cudac nvcc` in nvcc's place."""

import json
import os
import re

import pytest
from project import CUDAC, KERNEL, ROOT, cases

RECORDED = json.loads((ROOT / "tests/data/command_lines.json").read_text())
BY_ORIGIN = {case["origin"]: case for case in RECORDED["cases"]}
assert len(BY_ORIGIN) == len(RECORDED["cases"])
# A program, a device link, a framework's compile, awkward macros, and a call that is passed through.
IN_EVERY_RUN = [
    "llm.c",
    "cuda-samples 13 CMake (device link)",
    "PyTorch cpp_extension",
    "coverage: -D commas and spaces, -include, -MMD -MP",
    "coverage: -E to stdout, -include",
]
PASSED_THROUGH = {"-E", "-M", "-MM", "--keep"}


def files_in(project):
    return {str(file.relative_to(project.dir)): file.read_bytes() for file in project.dir.rglob("*") if file.is_file()}


def restore(project, files):
    """Sources stay untouched, since line tables record their dates."""
    for name, data in files_in(project).items():
        if name not in files:
            (project.dir / name).unlink()
        elif data != files[name]:
            (project.dir / name).write_bytes(files[name])


def steady(text):
    return re.sub(r"tmpxft_\w+|Compile time = .*|.*\(CPU\).*|/proc/self/fd/199/\S*", "", text)


@pytest.mark.parametrize("origin", cases(BY_ORIGIN, tier="differential", but=IN_EVERY_RUN))
@pytest.mark.real_headers
def test_recorded_command_lines(project, origin):
    case = BY_ORIGIN[origin]
    for name, text in RECORDED["files"].items():
        project.write(name, text)
    for arguments in case.get("setup", []):
        project.nvcc(*arguments)
    given = files_in(project)
    whole = bool(PASSED_THROUGH & set(case["args"]))
    reference = project.nvcc if whole else project.nvcc_with_our_names
    theirs = reference(*case["args"], code=None)
    if "-lnccl" in theirs.stderr:
        pytest.skip("NCCL is not installed")
    if theirs.returncode and "needs_nvvm_library" in case:
        pytest.skip("this toolkit cannot link with -dlto")
    assert theirs.returncode == 0, theirs.stderr
    expected = files_in(project)
    for result in ("miss", "hit"):
        restore(project, given)
        ours = project.launch(*case["args"], whole=whole)
        assert ours.stdout == theirs.stdout
        assert files_in(project).keys() == expected.keys()
        if not whole:
            assert [name for name, data in files_in(project).items() if data != expected[name]] == []
            assert steady(ours.stderr) == steady(theirs.stderr)
            assert ours.result == result


@pytest.mark.parametrize(
    "arguments",
    cases(
        [
            "-c -MD k.cu",
            "-c -MMD -MP k.cu -o d/o.o",
            "-c -MD -MT t -MF x.d -odir d k.cu",
            "-c -MD -odir d k.cu host.cpp",
            "-c -MMD -odir d -o o.o host.cpp",
            "-ptx --generate-nonsystem-dependencies-with-compile --generate-dependency-targets k.cu",
            "-shared -Xcompiler=-fPIC -MMD k.cu host.cpp -o z.so",
            "-lib k.cu host.cpp -o old.a",
            "-c -MD host.cpp bad.cu k.cu",
            "-c -arch=sm_1 k.cu",
            "-c gone.cu",
            "-optf flags.txt k.cu",
        ],
        tier="differential",
        but=[
            "-c -MMD -MP k.cu -o d/o.o",
            "-c -MMD -odir d -o o.o host.cpp",
            "-c -MD host.cpp bad.cu k.cu",
            "-c -arch=sm_1 k.cu",
            "-c gone.cu",
        ],
    ),
)
@pytest.mark.real_headers
def test_files_messages_and_exit_code_are_nvccs(any_toolchain, arguments):
    project = any_toolchain
    includes = '#include "a b#$é.h"\n#include <stddef.h>\n#line 5 "host.cpp"\n'
    for name, text in {
        "a b#$é.h": "",
        "k.cu": includes + KERNEL,
        "host.cpp": includes,
        "bad.cu": "int x = y;",
        "old.a": "junk",
        "flags.txt": "-c -t2 -MMD -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90",
    }.items():
        project.write(name, text)
    given = files_in(project)
    results = []
    for run in (
        project.nvcc_with_our_names,
        lambda *words, code: project.cudac("nvcc", *project.toolchain.flags, *words, code=code),
    ):
        restore(project, given)
        (project.dir / "d").mkdir(exist_ok=True)
        result = run(*arguments.split(), code=None)
        results.append((result.returncode, result.stdout, result.stderr, files_in(project)))
    assert results[0] == results[1]
    assert "passed_through" not in project.stats()


def test_queries_pass_through_and_are_counted(project):
    project.write("k.cu", KERNEL)
    for arguments in (["--version"], ["--list-gpu-code"], ["-M", "k.cu"]):
        assert project.cudac("nvcc", *arguments).stdout == project.nvcc(*arguments).stdout
    assert "#$ TOP=" in project.cudac("nvcc", "-c", "k.cu", env={"NVCC_APPEND_FLAGS": "--dryrun"}).stderr
    assert project.stats()["passed_through"] == {"query": 3, "preprocessing only": 1}


def test_shell_syntax_keeps_nvccs_meaning(project):
    project.write("k.cpp", 'static_assert(VALUE == 7, "");')
    project.launch("-c", "k.cpp", "-DVALUE=$SEVEN", env={"SEVEN": "7"}, whole=True)


def test_a_device_as_output_is_not_replaced(project):
    project.write("k.cpp", "int x;")
    project.launch("-c", "k.cpp", "-o", "/dev/null", whole=True)
    assert not os.path.isfile("/dev/null")


def test_outputs_are_overwritten_and_removed_as_nvcc_does_it(project):
    project.write("k.cpp", "int f();\nint main() { return f(); }")
    project.launch("-c", "k.cpp", "-o", "k.cpp", whole=True, code=1)
    project.write("old", "program")
    assert "undefined" in project.launch("k.cpp", "-o", "old", code=1).stderr
    assert not (project.dir / "old").exists()
    project.write("k.cu", KERNEL)
    project.launch("-ptx", "k.cu")
    (project.dir / "k.ptx").unlink()
    (project.dir / "k.ptx").symlink_to("target")
    project.launch("-ptx", "k.cu", whole=True)
    assert b".entry" in project.read("target")


def test_closed_streams(project):
    project.write("k.cpp", "int x;")
    project.run("timeout", "60", "sh", "-c", "cudac nvcc -c k.cpp <&- >&- 2>&-")
    assert project.read("k.o")


def test_noise_is_filtered_only_on_request(project):
    project.write("k.cu", "__global__ void k() { int unused; }")
    assert "unused" in project.launch("-c", "k.cu", env={"THEANO_FLAGS": "nvcc.flags=-w,device='"}).stderr
    assert project.launch("-c", "k.cu", env={"CUDAC_LAUNCHER_FILTER_NOISE": "1"}).stderr == ""


def test_links_and_wrappers_named_nvcc_never_loop(project):
    (project.dir / "link").mkdir()
    (project.dir / "link/nvcc").symlink_to(CUDAC)
    project.script("wrapper/nvcc", f'exec {CUDAC} nvcc "$@"')
    project.write("k.cpp", "int x;")
    path = {"PATH": f"{project.dir}/link:{project.dir}/wrapper:{project.env['PATH']}"}
    for command in (["nvcc"], [CUDAC, "nvcc"], [CUDAC, f"{project.dir}/link/nvcc"], ["wrapper/nvcc"]):
        project.run(*command, "-c", "k.cpp", env=path)
        (project.dir / "k.o").unlink()
    project.run("link/nvcc", "--version", env={"PATH": f"{project.dir}/link", "CUDA_HOME": "/nowhere"}, code=127)
