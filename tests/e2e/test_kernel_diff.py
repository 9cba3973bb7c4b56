"""inspect --diff and inspect --watch."""

import json

import pytest
from project import CUDAC, cuda_extras
from terminal import Terminal

OLD = """__global__ void still(int* x) { *x = 1; }
__global__ void edited(float* x, float* y, int n) {
    /*first*/
    for (int i = 0; i < n; ++i) x[i] = x[i] * y[i] + 2;
    y[0] = y[1] - y[2];
}
__global__ void leaves(int* x) { *x = 2; }
"""


def changed_lines(text):
    return [line for line in text.splitlines() if line.startswith(("+", "-"))]


@pytest.mark.real_headers
@pytest.mark.parametrize("show", ["ptx", "sass"])
def test_only_what_the_edit_did_is_shown(project, show):
    project.env["PATH"] = f"{cuda_extras()}/bin:{project.env['PATH']}"
    project.write("old.cu", OLD)
    project.write("new.cu", OLD.replace("/*first*/", "x[-1] = __expf(y[-1]);").replace("leaves", "comes"))
    project.cudac("nvcc", "-c", "old.cu", "-arch=sm_80")
    diff = ["inspect", "--diff", "old.o", "new.cu", "-arch=sm_80"]
    text = project.cudac(*diff, "--show", show).stdout
    assert ("ex2" if show == "ptx" else "MUFU") in "".join(changed_lines(text)) and "1 other kernel is the same" in text
    assert len(changed_lines(text)) < (12 if show == "ptx" else 40)
    changes = {each["name"].split("(")[0]: each for each in json.loads(project.cudac(*diff, "--json").stdout)}
    assert {name: each["status"] for name, each in changes.items()} == {
        "still": "same",
        "edited": "changed",
        "leaves": "gone",
        "comes": "new",
    }
    project.write("notes", "text")
    assert "holds no" in project.cudac("inspect", "--diff", "old.o", "notes", code=1).stderr
    assert changes["edited"]["instructions"]["MUFU"] == [0, 1]
    assert (
        project.cudac("inspect", "--diff", "old.o", "old.cu", "-arch=sm_80", "--show", show).stdout
        == "No kernel changed.\n"
    )


def test_watching_compares_each_save_with_the_last_good_one(project):
    project.write("k.cu", OLD)
    with Terminal(project, CUDAC, "inspect", "--watch", "k.cu", "--show", "ptx") as terminal:
        terminal.expect("watching")
        project.edit("k.cu", "*x = 1;", "*x = ;")
        assert "error" in terminal.expect("watching")
        project.edit("k.cu", "*x = ;", "*x = 77;")
        lines = changed_lines(terminal.expect("watching"))
        assert len(lines) == 2 and lines[0].endswith(" 1;") and lines[1].endswith(" 77;")
