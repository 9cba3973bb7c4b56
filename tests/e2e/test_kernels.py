"""The bundled kernels and the example that links against them."""

import pytest
from project import ROOT, Project, tier

SOURCES = sorted(map(str, ROOT.glob("kernels/*.cu")))
CHECK = sorted(map(str, ROOT.glob("kernels/check/*.cu")))
SKIPPED = 77


# One worker takes them all, so that the library's sources are compiled once for the two self-checks.
pytestmark = [pytest.mark.xdist_group("kernels"), pytest.mark.real_headers]


@pytest.mark.tier("heavy")
def test_the_library_builds_with_no_other_flag(project):
    report = project.build(*SOURCES, "--libs", "cublas")
    assert not [each for each in report["diagnostics"] if each["severity"] != "note"]
    assert " T ck_conv2d_forward" in project.run("nm", "-D", report["outputs"][0]["path"]).stdout


@pytest.mark.tier("kernels")
def test_the_module_builds_for_every_architecture_and_a_program_links_against_it(project):
    report = project.build(
        *SOURCES, "--libs", "cublas", "--unity", "--module", "--name", "cudac_kernels", "--arch", "all"
    )
    assert set(project.nvcc("--list-gpu-code").stdout.split()) <= set(report["architectures"])
    client = project.cudac(
        "run", ROOT / "examples/kernels_client/client.cu", "-I", ROOT / "kernels", "--libs", "cudac_kernels", code=None
    )
    if client.returncode == SKIPPED:
        pytest.skip("it was built and linked, but there is no GPU to run it on")
    assert client.returncode == 0, client.stderr


@pytest.fixture(scope="module")
def self_check(tmp_path_factory):
    tier("kernels")
    project = Project(tmp_path_factory.mktemp("check"))
    return lambda *arguments: project.cudac("run", *SOURCES, *CHECK, "--libs", "cublas", "--", *arguments, code=None)


def test_the_cpu_gradients_match_finite_differences(self_check):
    result = self_check("--cpu-gradients")
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_kernels_match_the_cpu(self_check):
    result = self_check()
    if result.returncode == SKIPPED:
        pytest.skip("there is no GPU")
    assert result.returncode == 0, result.stdout + result.stderr
