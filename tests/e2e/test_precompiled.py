"""What gcc would lose in a precompiled header never goes into one."""

import pytest
from project import cases, wait_until
from test_resume import Builds

pytestmark = pytest.mark.real_headers

LOSSES = {
    "init_priority": ("struct Step { Step(); };\nstatic Step step __attribute__((init_priority(200)));", "", []),
    "global register": ('#ifndef __CUDA_ARCH__\nregister long counter asm("r15");\n#endif', "", []),
    "mismatched tags": ("struct Tag;", "class Tag;", ["-Xcompiler=-Wmismatched-tags"]),
}


@pytest.mark.parametrize("loss", cases(LOSSES, tier="resume", but=["init_priority"]))
def test_the_host_code_is_nvccs_on_every_build(project, loss):
    header, tail, flags = LOSSES[loss]
    builds = Builds(project, *flags)
    project.edit("library.h", "template <class T>", f"{header}\ntemplate <class T>")
    project.edit("k.cu", "int run(", f"{tail}\nint run(")
    assert "host_compile" not in builds.warm_up().compare()


@pytest.mark.tier("resume")
def test_the_headers_before_a_hazard_are_still_precompiled(project):
    builds = Builds(project)
    project.write("own.h", "#define OWN 1\n#pragma pack(push, 1)\n")
    assert "host_compile" in builds.warm_up().compare()


@pytest.mark.tier("resume")
def test_a_head_whose_symbol_would_lose_its_alias_fails_its_trial(project):
    builds = Builds(project)
    signature = "template <class T> void f(T, char (*)[__alignof__(T)])"
    named = 'constexpr auto p = &f<int>;\nstatic_assert(p != nullptr, "");'
    project.edit("library.h", "template <class T>", f"{signature};\n{named}\ntemplate <class T>")
    project.env["CUDAC_LOG_FILE"] = "log"
    builds.warm_up()
    project.edit("k.cu", "int run(", f"{signature} {{}}\ntemplate void f<int>(int, char (*)[4]);\nint run(")
    assert "host_compile" not in builds.compare()
    assert b"depends on the ABI" in project.read("log")


@pytest.mark.tier("resume")
def test_a_longer_head_is_tried_against_a_plain_compile_too(project):
    builds = Builds(project).warm_up()
    project.write(
        "own.h", "#define OWN 1\n" + "".join(f"inline int more{n}() {{ return {n}; }}\n" for n in range(3000))
    )
    project.env["CUDAC_LOG_FILE"] = "log"
    assert "host_compile" in builds.warm_up().compare()
    wait_until(lambda: all(head["state"] == "waiting" for head in project.heads()))
    assert [head["stage"] for head in project.heads()].count("host_compile") == 2
    assert b"not precompiled" not in project.read("log")


@pytest.mark.tier("resume")
def test_extended_lambdas_do_not_end_the_head(project):
    builds = Builds(project, "--extended-lambda", "-Xcompiler=-Wunused-parameter")
    project.edit("library.h", "template <class T>", "inline void warns(int never_used) {}\ntemplate <class T>")
    assert "host_compile" in builds.warm_up().compare() and "never_used" in builds.report.stderr


@pytest.mark.tier("resume")
def test_one_source_that_was_compiled_twice_spares_the_others(project):
    builds = Builds(project, "-Xcompiler=-Wunused-parameter").warm_up()
    project.write("late.h", "inline void warns(int never_used) {}\n")
    project.edit("k.cu", "int run(", '#include "late.h"\nint run(')
    project.write("other.cu", project.read("k.cu").decode())
    reasons = []
    for source in ("k.cu", "other.cu"):
        builds.compare(source)
        reasons.append(str([stage.get("missed_shortcuts") for stage in builds.report["stages"]]))
    assert "a guard failed: it printed" in reasons[0] and "has lately printed" in reasons[1]
