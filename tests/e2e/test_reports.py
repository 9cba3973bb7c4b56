"""Kernel figures, gates, and the views of `cudac report`."""

import hashlib
import html
import json
import os
import re
import shutil
from pathlib import Path

import jsonschema
import pytest
from project import KERNEL, ROOT, Project, need

HUNGRY = """__global__ void hungry(float* x) {
    __shared__ float s[33];
    float a[60];
    for (int i = 0; i < 60; i++) a[i] = x[i * x[0] > 1 ? i : 2 * i];
    s[threadIdx.x] = a[3];
    __syncthreads();
    for (int i = 0; i < 60; i++) x[i] = a[i] * a[59 - i] + s[i / 2];
}
"""
HOSTILE = "<img src=x onerror=document.title='run'>|[a](b),%0A::x"


@pytest.mark.parametrize("flags", ["-arch=sm_80", "-arch=sm_90", "-arch=sm_90 -rdc=true"])
def test_kernel_figures_are_ptxass_and_leave_the_output_alone(any_toolchain, flags):
    project = any_toolchain
    project.write("k.cu", HUNGRY + "int external;")
    arguments = ["k.cu", "--kind", "object", "--flags", f"{flags} -maxrregcount=24"]
    verbose = project.nvcc("-cubin", "-Xptxas", "-v", "-maxrregcount=24", *flags.split(), "k.cu").stderr
    expected = {
        field: int(re.search(pattern, verbose)[1])
        for field, pattern in {
            "registers": r"Used (\d+)",
            "shared_bytes": r"(\d+) bytes smem",
            "stack_bytes": r"(\d+) bytes stack",
            "spill_bytes": r"(\d+) bytes spill stores",
        }.items()
    }
    (kernel,) = project.build(*arguments)["kernels"]
    assert kernel == {"name": "hungry(float*)", "arch": flags.split()[0][6:], "source": "k.cu", **expected}
    listed = project.read("k.o")
    project.cudac("build", *arguments, "--no-report", "--no-cache", "--flags", " ".join(project.toolchain.flags))
    assert project.read("k.o") == listed


def test_gates_and_comparison(project):
    project.write("k.cu", HUNGRY)
    project.cudac(
        "build", "k.cu", "--kind", "cubin", "--fail-on-spill", "--max-registers", "255", "--report", "old.json"
    )
    report = project.build("k.cu", "--kind", "cubin", "--max-registers", "24", code=1)
    assert report.result == "hit" and "--max-registers is 24" in report.stderr
    assert (
        "spills"
        in project.cudac(
            "build",
            "k.cu",
            "--kind",
            "cubin",
            "--fail-on-spill",
            "--flags=-maxrregcount=24",
            "--report",
            "new.json",
            code=1,
        ).stderr
    )
    assert re.search(
        r"hungry\(float\*\) +sm_\d+ +spill_bytes +0 +\d+",
        project.cudac("report", "--compare", "old.json", "new.json").stdout,
    )
    assert "No kernel got worse" in project.cudac("report", "--compare", "old.json", "old.json").stdout
    assert "nothing to check" in project.build("k.cu", "--kind", "ptx", "--fail-on-spill", code=1).stderr


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A cold build, a hit and a failure, with a file name that would be markup in every format."""
    project = Project(tmp_path_factory.mktemp("reports")).with_light_headers()
    project.env["CUDAC_REPORT_DIR"] = "reports"
    project.write(f"{HOSTILE}.cu", HUNGRY + KERNEL)
    for _ in range(2):
        project.build(f"{HOSTILE}.cu")
    project.edit(f"{HOSTILE}.cu", "42", "wrong")
    project.failure = project.build(f"{HOSTILE}.cu", code=1, env={"GITHUB_ACTIONS": "true"})
    project.view = lambda name: project.cudac("report", "reports", "--format", name).stdout
    return project


def test_text_and_json(built):
    assert all(
        part in built.view("text")
        for part in ("3 calls", "1 failed, 1 from the cache", "Slowest files", "Critical path", HOSTILE)
    )
    summary = json.loads(built.view("json"))
    assert summary["saved_ms"] > 100
    path = [row["stage"].split()[0] for row in summary["critical_path_of_the_longest_call"]]
    assert path[0] == "preprocess" and len(path) > 1


def test_markdown_keeps_names_as_text(built):
    markdown = built.view("markdown")
    assert "<" not in markdown and "[" not in markdown and HOSTILE in html.unescape(markdown)


def test_annotations_keep_names_as_text(built):
    (line,) = [line for line in built.failure.stderr.splitlines() if line.startswith("::")]
    assert (
        line
        == "::error file="
        + HOSTILE.replace("%", "%25").replace(":", "%3A").replace(",", "%2C")
        + '.cu,line=12::identifier "wrong" is undefined'
    )


def test_trace_has_no_overlap_in_a_lane(built):
    ends = {}
    for event in json.loads(built.view("trace"))["traceEvents"]:
        assert event["ph"] == "X" and event["ts"] >= ends.get(event["tid"], 0) - 2
        ends[event["tid"]] = event["ts"] + event["dur"]
    assert ends


def test_sarif(built):
    (result,) = json.loads(built.view("sarif"))["runs"][0]["results"]
    place = result["locations"][0]["physicalLocation"]
    assert place["region"] == {"startLine": 12} and place["artifactLocation"]["uri"].startswith("%3Cimg%20src")


def test_sarif_of_a_project_in_a_subdirectory_fits_the_official_schema(project):
    schema = Path(os.environ.get("TEST_SARIF_SCHEMA") or pytest.skip("TEST_SARIF_SCHEMA is not set")).read_bytes()
    assert hashlib.sha256(schema).hexdigest().startswith("c3b4bb2d6093897483348925"), "it is not OASIS's, with errata 1"
    (project.dir / ".git").mkdir()
    project.env["CUDAC_REPORT_DIR"] = str(project.dir / "reports")
    project.write("src/brace.cu", "\nint f() { return 1; }}")
    project.write("src/ptxas.cu", "__device__ int g(); __global__ void k(int* x) { *x = g(); }")
    project.write("src/link.cpp", "int g(); int main() { return g(); }")
    project.write("src/quote.cpp", "int a[] = {1, 2;")
    (project.dir / "build").mkdir()
    for source in ("../src/brace.cu", project.dir / "src/ptxas.cu", "../src/link.cpp", "../src/quote.cpp"):
        assert project.cudac("nvcc", source, cwd="build", code=None).returncode != 0
    sarif = json.loads(project.cudac("report", "../reports", "--format", "sarif", cwd="build").stdout)
    jsonschema.validate(sarif, json.loads(schema))
    results = sarif["runs"][0]["results"]
    places = [result["locations"][0]["physicalLocation"] for result in results]
    assert {(place["artifactLocation"]["uri"], place["region"]["startLine"]) for place in places} == {
        ("src/brace.cu", 2),
        ("src/ptxas.cu", 1),
        ("src/link.cpp", 1),
        ("src/quote.cpp", 1),
    }
    texts = [result["message"]["text"] for result in results]
    assert any("}}" in text for text in texts) and not any("}" in text.replace("}}", "") for text in texts)


def test_the_example_workflow_annotates_an_error_once_and_saves_the_cache_of_a_failed_build(project):
    workflow = (ROOT / "examples/ci/build.yml").read_text()
    assert re.search(r"actions/cache/save@\S+\n +if: always\(\)", workflow)
    project.write("kernels/k.cu", "int x = wrong;")
    project.env.update(GITHUB_ACTIONS="true", CUDAC_REPORT_DIR="reports", GITHUB_STEP_SUMMARY="summary.md")
    build, *summaries = re.findall(r"cudac (?:build|report) .*", workflow)
    for command in (build, "cudac nvcc -c kernels/k.cu"):
        shutil.rmtree(project.dir / "reports", ignore_errors=True)
        printed = project.run("bash", "-c", "\n".join([command, *summaries])).stderr
        assert re.findall("^::error file=(.*?),", printed, re.MULTILINE) == ["kernels/k.cu"]


@pytest.mark.tier("browser")
def test_html_in_a_browser(built):
    click = """<script>
    const table = [...document.querySelectorAll("table")].at(-1), first = () => table.tBodies[0].rows[0].cells[0].textContent;
    const seen = [first()];
    for (const turn of [1, 2]) { table.querySelectorAll("th button")[3].click(); seen.push(first()); }
    const drawn = [...document.querySelectorAll("#timeline div")].filter(bar => bar.offsetWidth > 5).length > 3;
    document.body.dataset.found = [...seen, drawn, document.images.length].join(" ");
    </script>"""
    dom = built.browse(built.view("html") + click)
    assert 'data-found="hungry(float*) fill(float*) hungry(float*) true 0"' in dom
    assert "<title>CUDA build</title>" in dom


def test_a_corrupt_report_is_named_and_skipped(built):
    good = next((built.dir / "reports").iterdir()).read_text()
    for name, text in {
        "good": "\ufeff" + good,
        "cut": good[:100],
        "other": "[1]",
        "typed": good.replace('"stages": [', '"stages": [7, {"kind": 1},'),
        "deep": "[" * 100_000,
    }.items():
        built.write(f"mixed/{name}.json", text)
    result = built.cudac("report", "mixed")
    assert result.stdout.startswith("1 call ")
    assert all(f"skipped mixed/{name}.json" in result.stderr for name in ("cut", "other", "typed", "deep"))


def test_the_example_workflow(project):
    project.run(need("actionlint"), ROOT / "examples/ci/build.yml")


def test_the_critical_path_passes_over_a_placeholder_that_waited_for_a_core(project):
    stages = [("preprocess", 0, 100, []), ("placeholder", 100, 3, []), ("host_compile", 103, 100, [0, 1])]
    fields = ("kind", "start_ms", "duration_ms", "after")
    report = {"schema_version": 1, "stages": [{"status": "ran", **dict(zip(fields, stage))} for stage in stages]}
    summary = json.loads(
        project.cudac("report", project.write("r.json", json.dumps(report)), "--format", "json").stdout
    )
    assert [row["stage"] for row in summary["critical_path_of_the_longest_call"]] == ["preprocess", "host_compile"]


def test_spills_are_counted_only_when_asked_for_and_are_otherwise_unknown(project):
    project.write("k.cu", HUNGRY)
    arguments = ("k.cu", "--kind", "cubin", "--flags=-maxrregcount=24")
    project.cudac("build", *arguments)
    beside = project.checked(project.read("k.cubin.json"), "", False)
    assert [(each["spill_bytes"], each["registers"]) for each in beside["kernels"] if each["stack_bytes"]] == [
        (None, 24)
    ]
    assert "may spill" in project.cudac("report", "k.cubin.json", "--fail-on-spill", code=1).stderr
    asked = project.build(*arguments)
    assert "ptxas" in asked.kinds("cached") and max(each["spill_bytes"] for each in asked["kernels"]) > 0
