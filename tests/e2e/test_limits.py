"""Large input works, and input past a limit is refused. tests/benchmark/scale.py shows how the costs grow."""

import pytest
from project import KERNEL


def test_more_host_flags_than_one_argument_can_hold(project):
    project.write("k.cu", KERNEL.replace("42", "LAST"))
    flags = [f"-Wp,-DA_HOST_FLAG_NUMBER_{n}" for n in range(9_999)] + ["-Wp,-DLAST=7"]
    project.write("cudac.ini", "[nvcc]\nflags = " + " ".join(flags[:5000]))
    report = project.build("k.cu", *(f"--flags={' '.join(flags[n : n + 1000])}" for n in range(5000, 10_000, 1000)))
    assert report["flags"]["host"][:10_000] == flags and project.call("k.so") == 7


@pytest.mark.parametrize(
    "arguments, text, message",
    [
        (["k.cu"] * 10_001, "", "limit of 10000"),
        (["k.cu", *["--flags", "-g " * 25_001] * 4], "", "limit of 100000"),
        (["-"], " " * (64 << 20) + " ", "limit of 67108864"),
    ],
    ids=["sources", "flags", "standard input"],
)
def test_past_a_limit(project, arguments, text, message):
    project.write("k.cu", KERNEL)
    assert message in project.cudac("build", *arguments, input=text, code=2).stderr


def test_an_options_file_past_the_limit_is_left_to_nvcc(project):
    project.write("k.cu", KERNEL)
    project.write("options", "-c" + "\n" * (16 << 20))
    assert "limit" in project.launch("--options-file", "options", "k.cu", whole=True)["fallback"]
    assert project.read("k.o")
