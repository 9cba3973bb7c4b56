"""cudac analyze, on the real nvcc's traces."""

import json
import re

import pytest
from project import CUDAC, HEAVY_TEMPLATE, KERNEL, heavy_kernels
from terminal import shown

DEAR_HEADER = "".join(f"inline int dear{n}(int v) {{ return v * {n} + v / 3; }}\n" for n in range(30000))
PLANTED = (
    """#include "cheap.h"
#include "outer.h"
template <int A, int B> struct Grid { static const int v = Grid<A - 1, B>::v ^ Grid<A, B - 1>::v; };
template <int B> struct Grid<0, B> { static const int v = B; };
template <int A> struct Grid<A, 0> { static const int v = A; };
__global__ void light(int* x) { *x = Grid<60, 60>::v; }
"""
    + HEAVY_TEMPLATE
    + "template __global__ void heavy<1>(float*);\n"
)


def analysis(project, *arguments, **options):
    return json.loads(project.cudac("analyze", "--json", *arguments, **options).stdout)


def advice_of(found):
    return {each["kind"]: each for each in found["advice"]}


def test_the_planted_header_template_and_kernel_come_first(project):
    project.write("cheap.h", "int cheap;\n")
    project.write("outer.h", '#include "dear.h"\n')
    project.write("dear.h", DEAR_HEADER)
    project.write("k.cu", PLANTED)
    before = set(project.dir.iterdir())
    found = analysis(project, "k.cu", "-c", "-MD", "-arch=sm_80")
    assert [(each["name"], each["included_by"]) for each in found["headers"][:2]] == [
        ("outer.h", ["k.cu"]),
        ("dear.h", ["outer.h"]),
    ]
    assert found["templates"][0]["name"].startswith("Grid") and found["templates"][0]["instances"] > 3000
    assert found["templates"][0]["ms"] < found["sources"][0]["ms"]
    kernel = found["kernels"][0]
    assert "heavy<1>" in kernel["name"] and kernel["cicc_ms"] > 0 and kernel["ptxas_ms"] > 0
    assert "outer.h" in advice_of(found)["header"]["text"]
    assert set(project.dir.iterdir()) == before and not list(project.tmp.iterdir())


@pytest.mark.tier("heavy")
def test_the_last_build_and_its_advice(project):
    project.write("sub/big.cu", heavy_kernels(4))
    project.write("sub/<i>.cu", KERNEL)
    project.write("sub/broken.cu", KERNEL)
    targets = "-gencode=arch=compute_80,code=sm_80 -gencode=arch=compute_90,code=sm_90"
    project.write("Makefile", f"all:\n\tcd sub && for f in *.cu; do cudac nvcc -c $$f {targets} -o $$f.o; done\n")
    project.run("make")
    project.write("sub/broken.cu", "error")
    built = project.read("sub/big.cu.o")
    result = project.cudac("analyze", "--json", "-j", "8", env=project.fake_gpus(90))
    found = json.loads(result.stdout)
    assert "broken.cu is left out" in result.stderr and project.read("sub/big.cu.o") == built
    assert [each["name"] for each in found["sources"]] == ["sub/big.cu", "sub/<i>.cu"]
    assert (found["kernels"][0]["name"], found["kernels"][0]["instances"]) == ("heavy<...>", 4)
    advice = advice_of(found)
    assert advice["architectures"]["text"].startswith("No GPU here needs sm_80 ")
    assert advice["split"]["text"].startswith("Split sub/big.cu") and "4 instances" in advice["kernels"]["text"]


@pytest.fixture
def progress(project):
    """What a terminal shows while out.html is made."""
    # Progress shows only once a run has lasted a while, so the header must be slow on a quick machine too.
    project.write("<b>.h", DEAR_HEADER)
    project.write("k.cu", '#include "<b>.h"\n' + KERNEL)
    project.cudac("nvcc", "-c", "k.cu")
    return shown(project, CUDAC, "analyze", "--format", "html", "-o", "out.html")


def test_progress_on_a_terminal(progress):
    assert re.search(r"\[0/1\].* k.cu", progress)


@pytest.mark.tier("browser")
def test_the_page_in_a_browser(project, progress):
    sort = """<script>const table = [...document.querySelectorAll('table')].find(t => t.innerText.includes('Included by'));
        const first = () => table.tBodies[0].rows[0].cells[0].innerText, before = first();
        table.querySelectorAll("th button")[3].click();
        const is_text = table.innerText.includes("<b>.h") && !document.querySelector("td b");
        document.title = [is_text, first() != before].join(" ");</script>"""
    dom = project.browse(project.read("out.html").decode() + sort)
    assert "<title>true true</title>" in dom and "fill(float*)" in dom and "Advice" in dom and "cicc" in dom


def test_a_trace_file_whole_and_damaged(project):
    project.write("k.cu", KERNEL)
    project.nvcc("-c", "k.cu", "--fdevice-time-trace=trace")
    assert re.search(r"Kernels\n.*\n +fill\(float\*\)", project.cudac("analyze", "trace.json").stdout)
    whole = project.read("trace.json").decode()
    for text, cause in (whole[: len(whole) // 2], "cut short"), ("{}", "no events"), ("[" * 99, "deeply"), ("", "byte"):
        project.write("bad.json", text)
        error = project.cudac("analyze", "bad.json", code=1).stderr
        assert "'bad.json' is not a whole trace" in error and cause in error


@pytest.mark.parametrize(
    "arguments, code, message",
    [
        ([], 1, "no recent build"),
        (["gone.cu"], 2, "no such source"),
        (["a.cpp"], 2, "only CUDA"),
        (["-O3"], 2, "go with a source"),
    ],
)
def test_what_cannot_be_analyzed_says_why(project, arguments, code, message):
    project.write("a.cpp", "")
    assert message in project.cudac("analyze", *arguments, code=code).stderr


def test_an_old_toolkit_is_named(project):
    project.write("k.cu", KERNEL)
    says_old = '[ "$1" = --version ] && { echo "Cuda compilation tools, release 12.4, V12.4.131"; exit; }'
    project.script("old/bin/nvcc", f'{says_old}\nexec {project.toolchain.nvcc} "$@"')
    error = project.cudac("analyze", "k.cu", "--set", "cuda.root=old", code=2).stderr
    assert "needs nvcc 12.8 or later" in error and "12.4" in error
