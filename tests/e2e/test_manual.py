"""The manual names all that the program has, its commands run, and its map of the code is true."""

import json
import os
import re
import runpy
import shutil
import sys
from pathlib import Path

import pytest
from project import BUILD, KERNEL, ROOT, cases, long_only, need

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
# These set up the machine, build cudac or run for minutes. CI itself, or the test named, does what they do.
NOT_RUN = {
    "scripts/": "CI",
    "TEST_TIERS=": "the checks before a release",
    "tests/": "the benchmarks and the long differential walk",
    "cmake -B build-windows": "scripts/test.sh",
    "cmake --build build-windows": "scripts/test.sh",
    "sudo apt install": "test_install.py",
    "pip install": "test_release.py",
    "rattler-build": "test_release.py",
    "cudac run hello.cu --watch": "test_watch.py",
    "compute-sanitizer": "it needs a GPU",
}
PAGES_OF_0_2_0 = ["cache", "commands", "inspect", "install", "kernels", "python", "remote", "reports", "resume"]
NO_GPU = 77


def test_every_option_and_setting_is_described(project):
    manual = "".join(
        (ROOT / f"docs/{name}.md").read_text() for name in ("commands", "inspect", "reports", "analyze", "kernel-modes")
    )
    options = set(
        re.findall(
            r"--[a-z][a-z-]+",
            "".join(
                project.cudac("help", name).stdout for name in ("build", "run", "inspect", "report", "analyze", "sweep")
            ),
        )
    )
    assert {option for option in options if not re.search(f"[` ]{option}", manual)} == {"--help"}
    described = set(re.findall(r"^\| `([\w.]+)` \|", (ROOT / "docs/settings.md").read_text(), re.MULTILINE))
    assert described == set(json.loads(project.cudac("config", "--json").stdout))


def test_links():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
            linked = page.parent / target if target else page
            assert linked.exists(), f"{page.name} links to {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
                assert anchor in anchors, f"{page.name} links to {target}#{anchor}"


def test_the_chart_shows_the_current_figures():
    draw = runpy.run_path(str(ROOT / "tests/benchmark/chart.py"))["draw"]
    assert draw((ROOT / "docs/performance.md").read_text()) == (ROOT / "docs/speed.svg").read_text()


def commands_in(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL) if page.name != "tutorial.md" else []
    return [line for block in blocks for line in block.splitlines() if line]


@pytest.mark.parametrize(
    "page", cases(list(filter(commands_in, PAGES)), tier="manual", but=[ROOT / "README.md"]), ids=lambda page: page.name
)
@pytest.mark.real_headers
def test_the_commands_run(project, page):
    run_commands(project, page)


@pytest.mark.tier("release")
@pytest.mark.real_headers
@pytest.mark.parametrize("name", ["README.md", *(f"docs/{name}.md" for name in PAGES_OF_0_2_0)])
def test_the_commands_in_the_manual_of_0_2_0_still_run(project, name):
    page = project.top / Path(name).name
    page.write_text(project.run(need("git"), "-c", "safe.directory=*", "-C", ROOT, "show", f"a2eecbd:{name}").stdout)
    assert commands_in(page)
    run_commands(project, page)
    for code in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL):
        project.run(sys.executable, "-Bc", code, env={"PYTHONPATH": str(ROOT / "python")})


@pytest.mark.tier("manual")
@pytest.mark.real_headers
def test_the_tutorial_runs_as_written_and_prints_what_it_shows(project):
    """All its commands go to one shell. In the output that it shows, `...` and any time stand for any text."""
    del project.env["CUDAC_RESUME_WHEN_IDLE"]
    blocks = re.findall(r"```(sh|text)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
    script = "set -e; exec 2>&1\n" + "".join(f"echo '<block>'\n{text}" for kind, text in blocks if kind == "sh")
    outputs = iter(project.run("bash", "-c", script).stdout.split("<block>\n")[1:])
    for kind, text in blocks:
        if kind == "sh":
            output = " ".join(next(outputs).split())
            continue
        for line in text.splitlines():
            parts = re.split(r"\.\.\.|[\d.]+ m?s\b", " ".join(line.split()))
            assert re.search(".*".join(map(re.escape, parts)), output), f"{line}\nis not in\n{output}"


def run_commands(project, page):
    if page.name == "kernels.md":
        long_only()
    shutil.copytree(ROOT / "examples/project", project.dir, dirs_exist_ok=True)
    shutil.copytree(ROOT / "kernels", project.dir / "kernels")
    shutil.copy(ROOT / "examples/module/mod.cu", project.dir)
    project.write("hello.cu", KERNEL + "int main() {}")
    # test_remote_stages.py has the real Slurm.
    project.script("bin/srun", 'shift 2; exec "$@"')
    project.env["PATH"] = f"{project.dir}/bin:{project.env['PATH']}"
    if page.name == "install.md":
        (project.dir / "build").symlink_to(BUILD)
    if page.name == "reports.md":
        for name in ("old.json", "new.json", "mod.so.json"):
            project.cudac("build", "mod.cu", "--report", name, "--set", "report.dir=reports")
    need_a_gpu = []
    for command in commands_in(page):
        if command.startswith(("scripts/", "tests/")):
            assert os.access(ROOT / command.split()[0], os.X_OK)
        if command.startswith(tuple(NOT_RUN)):
            continue
        result = project.run("bash", "-c", command, code=None)
        if "cudnn.h: No such file" in result.stderr:
            pytest.skip("the toolkit has no cuDNN")
        if result.returncode == NO_GPU:
            need_a_gpu.append(command)
            continue
        assert result.returncode == 0, command + result.stderr
    if need_a_gpu:
        pytest.skip(f"the other commands ran, but there is no GPU for: {'; '.join(need_a_gpu)}")


def test_each_part_uses_only_those_above_it_in_the_map():
    code = (ROOT / "docs/how-it-works.md").read_text().partition("## The code")[2].partition("\n## ")[0]
    parts = re.findall(r"^\| `(\w+)` \|", code, re.MULTILINE)
    assert set(parts) == {folder.name for folder in ROOT.glob("src/*") if folder.is_dir()}
    for index, part in enumerate(parts):
        for file in ROOT.glob(f"src/{part}/**/*.?pp"):
            text = file.read_text()
            assert set(re.findall(r'^#include "(\w+)/', text, re.MULTILINE)) <= {"cudac", *parts[: index + 1]}, file
            if not {"linux", "windows"} & set(file.relative_to(ROOT).parts):
                assert not re.search(r"^#\s*(if|include <(sys/|unistd|fcntl|dlfcn|windows))", text, re.MULTILINE), file
