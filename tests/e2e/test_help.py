"""Help, hints for slips on the command line, and `config set`."""

import json
import re

import pytest
from project import KERNEL


def test_every_command_has_its_operands_and_an_example(project):
    commands = re.findall(r"(?m)^  ([a-z+]+)  ", project.cudac().stdout)
    assert {"exec", "analyze", "sweep", "cache", "nvcc"} <= set(commands)
    for name in commands:
        text = project.cudac("help", name).stdout
        assert re.search(rf"Usage: +cudac {re.escape(name)} \S", text) and re.search(r"Examples?:\n +cudac ", text), (
            text
        )
        if name not in ("nvcc", "g++"):
            assert project.cudac(name, "--help").stdout == text


@pytest.mark.parametrize(
    "arguments, hint",
    [
        (["k.cu", "--lib", "cublas"], "--libs cublas"),
        (["k.cu", "--libs", "cublas", "cufft"], "--libs cublas,cufft"),
        (["k.cu", "--use-fast-math"], "--use_fast_math"),
        (["kk.cu"], "did you mean k.cu?"),
    ],
)
def test_a_slip_gets_its_hint_and_leaves_nothing(project, arguments, hint):
    project.write("k.cu", KERNEL)
    assert hint in project.cudac("build", *arguments, code=2).stderr
    assert [file.name for file in project.dir.iterdir()] == ["k.cu"]


def value_of(project, key, **options):
    return json.loads(project.cudac("config", "--json", **options).stdout)[key]["value"]


@pytest.mark.parametrize("mark, end", [("", "\n"), ("\ufeff", "\r\n")])
def test_set_and_unset_keep_every_other_line(project, mark, end):
    def saved(text):
        return (mark + text.replace("\n", end)).encode()

    file = project.write("cudac.ini", "")
    file.write_bytes(saved("# ours\n[NVCC]\nflags: -a  # why\n  -b\n\n[cache]\n; size\nmax_size = 1G\n"))
    project.cudac("config", "set", "--project", "nvcc.flags", "-O2")
    project.cudac("config", "set", "--project", "nvcc.fastmath", "true")
    project.cudac("config", "unset", "--project", "cache.max_size")
    assert file.read_bytes() == saved("# ours\n[NVCC]\nflags: -O2  # why\nfastmath = true\n\n[cache]\n; size\n")


@pytest.mark.parametrize("value", ["-DA='1 # b'", "-DP=100%", "-DU=%(USER)s", "-DP=%%", "-Dé"])
def test_a_value_reads_back_as_it_was_typed(project, value):
    project.cudac("config", "set", "nvcc.flags", value)
    assert value_of(project, "nvcc.flags") == value


def test_a_bad_setting_is_refused_and_an_overridden_one_is_pointed_out(project):
    assert "did you mean cache.max_size" in project.cudac("config", "set", "cache.maxsize", "1G", code=2).stderr
    assert "jobs" in project.cudac("config", "set", "jobs", "many", code=2).stderr
    assert not (project.top / "home/.config").exists()
    assert "CUDAC_JOBS" in project.cudac("config", "set", "jobs", "3", env={"CUDAC_JOBS": "4"}).stderr
    project.write("sub/file", "")
    project.cudac("config", "set", "report.dir", "out", cwd="sub")
    assert value_of(project, "report.dir") == str(project.dir / "sub/out")


def test_edits_at_the_same_time_all_reach_the_file_behind_a_link(project):
    (project.dir / "cudac.ini").symlink_to("dotfile")
    settings = {"jobs": "2", "color": "never", "explain": "true", "verify": "0", "nvcc.fastmath": "true"}
    edits = [project.start("cudac", "config", "set", "--project", *each) for each in settings.items()]
    assert [edit.wait() for edit in edits] == [0] * len(settings)
    assert (project.dir / "cudac.ini").is_symlink() and project.read("dotfile").count(b"=") == len(settings)
