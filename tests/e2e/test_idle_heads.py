"""After a source was compiled alone, its heads are made in the idle time."""

import contextlib
from pathlib import Path

import pytest
from project import CUDAC, wait_until
from terminal import Terminal
from test_resume import FRONT_ENDS, Builds
from test_watch import WATCHING

pytestmark = [pytest.mark.real_headers, pytest.mark.tier("resume")]


def idle_work_has_ended(project):
    return "heads while idle has ended" in (project.top / "log").read_text()


@pytest.mark.parametrize("command", ["nvcc", "build"])
def test_the_first_edit_resumes_after_heads_that_were_made_while_idle(project, command):
    project.env.update(CUDAC_RESUME_WHEN_IDLE="true", CUDAC_LOG_FILE=str(project.top / "log"))
    builds = Builds(project)

    def build():
        return project.build("k.cu", "--flags", " ".join(builds.flags))

    project.launch("-c", "-MD", "k.cu", *builds.flags) if command == "nvcc" else build()
    files, entries = {file: file.stat().st_mtime_ns for file in project.dir.iterdir()}, project.stats()["entries"]
    wait_until(lambda: idle_work_has_ended(project))
    assert {file: file.stat().st_mtime_ns for file in project.dir.iterdir()} == files
    assert project.stats()["entries"] == entries
    builds.edit()
    if command == "nvcc":
        assert builds.compare() == FRONT_ENDS | {"preprocess"}
    else:
        assert {each["kind"] for each in build()["stages"] if "resume" in each["shortcuts"]} >= FRONT_ENDS


@pytest.mark.parametrize("why_not", ["CI", "stopped", "several sources"])
def test_no_head_is_made_while_idle(project, why_not):
    project.env.update(CUDAC_RESUME_WHEN_IDLE="true", CUDAC_LOG_FILE=str(project.top / "log"))
    builds = Builds(project)
    project.write("b.cu", "__global__ void other() {}")
    sources = ["k.cu", "b.cu"] if why_not == "several sources" else ["k.cu"]
    project.launch("-c", *sources, *builds.flags, env={"CI": "true"} if why_not == "CI" else {})
    if why_not == "stopped":
        project.cudac("resume", "stop")
    wait_until(lambda: not makers_of_heads(project))
    assert not idle_work_has_ended(project)


def makers_of_heads(project):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if b"--make-heads" in (process / "cmdline").read_bytes() and (process / "cwd").samefile(project.dir):
                found.append(process)
    return found


def test_the_first_edit_under_watch_resumes(project):
    log = project.top / "log"
    project.env.update(CUDAC_RESUME_WHEN_IDLE="true", CUDAC_LOG_FILE=str(log))
    builds = Builds(project)
    with Terminal(project, CUDAC, "build", "k.cu", "-c", "--flags", " ".join(builds.flags), "--watch") as terminal:
        terminal.expect(WATCHING)
        wait_until(lambda: idle_work_has_ended(project))
        assert "resumes after" not in log.read_text()
        project.edit("k.cu", "/*kernel*/", "+ 5 /*kernel*/")
        terminal.expect(WATCHING)
    assert all(f"{kind} resumes after" in log.read_text() for kind in FRONT_ENDS)
