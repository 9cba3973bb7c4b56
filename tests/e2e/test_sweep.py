"""cudac sweep."""

import json

import pytest

TILED = """static_assert(TILE != 3, "no odd tiles");
__global__ void k(float* x) { __shared__ float s[TILE * ROWS]; s[threadIdx.x] = *x; __syncthreads(); *x = s[1]; }
"""
PROGRAM = r"""#include <cstdio>
#include <sys/stat.h>
#include <unistd.h>
int main(int, char** words) {
    if (mkdir(words[1], 0700) != 0) return 9;
    usleep(20000);
    rmdir(words[1]);
    if (COST == 2) return std::puts("wrong sum"), 3;
    std::printf("took: %d.5 ms\nflops: 1,200\n", COST);
}
"""


def test_each_combination_is_a_row_and_one_that_fails_stops_no_other(project):
    project.write("k.cu", TILED)
    sweep = ["sweep", "k.cu", "--vary", "TILE=8,3,64", "--vary", "ROWS=1,(1+1)", "-arch=sm_80", "-DTILE=1"]
    rows = json.loads(project.cudac(*sweep, "--json").stdout)
    assert [
        (*row["macros"].values(), row["status"], [each["shared_bytes"] for each in row["kernels"]]) for row in rows
    ] == [
        ("8", "1", "ok", [32]),
        ("8", "(1+1)", "ok", [64]),
        ("3", "1", "failed", []),
        ("3", "(1+1)", "failed", []),
        ("64", "1", "ok", [256]),
        ("64", "(1+1)", "ok", [512]),
    ]
    text = project.cudac(*sweep).stdout
    assert (
        text.split()[:3] == ["TILE", "ROWS", "Kernel"]
        and "TILE=3 ROWS=1 failed: k.cu" in text
        and "no odd tiles" in text
    )
    assert project.stats()["hits"] == 4 and [file.name for file in project.dir.iterdir()] == ["k.cu"]
    project.cudac("sweep", "k.cu", "--vary", "TILE=3", "-DROWS=1", code=1)


def test_programs_run_one_at_a_time_and_are_ranked(project):
    project.write("main.cpp", PROGRAM)
    sweep = ["sweep", "main.cpp", "--vary", "COST=30,2,4,10", "--run", "--json"]
    rows = json.loads(project.cudac(*sweep, "--metric", "took", "--", "lock").stdout)
    assert [(row.get("rank"), row.get("metric")) for row in rows] == [(1, 4.5), (2, 10.5), (3, 30.5), (None, None)]
    assert rows[3]["error"] == "its program exited with 3: wrong sum"
    assert "no plain number" in project.cudac(*sweep, "--metric", "flops", "--", "lock", code=1).stdout
    times = [row["run_ms"] for row in json.loads(project.cudac(*sweep, "--", "lock").stdout)[:3]]
    assert times == sorted(times)


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["k.cu"], "needs a macro"),
        (["k.cu", "--vary", "TILE"], "NAME=V1,V2"),
        (["k.cu", "--vary", "A=1", "--vary", "A=2"], "twice"),
        (["gone.cu", "--vary", "A=1,2"], "no such source"),
        (["k.cu", *[f"--vary=M{n}=0,1" for n in range(13)]], "limit of 4096"),
    ],
)
def test_bad_usage(project, arguments, message):
    project.write("k.cu", TILED)
    assert message in project.cudac("sweep", *arguments, code=2).stderr
