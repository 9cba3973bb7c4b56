import signal
import subprocess

import pytest
from project import CUDAC, KERNEL, Project, long_only, reason_to_skip, toolchains

# A run in the background ignores SIGINT, and would pass that on to the cudac that some tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(items):
    for item in items:
        for marker in list(item.iter_markers("tier")):
            if reason := reason_to_skip(*marker.args):
                item.add_marker(pytest.mark.skip(reason))


@pytest.fixture(autouse=True)
def no_compiler_outlives_its_test():
    yield
    while Project.made:
        subprocess.run(
            [CUDAC, "resume", "stop"], env={"CUDAC_CACHE_DIR": str(Project.made.pop().cache)}, capture_output=True
        )


@pytest.fixture(scope="session")
def digests_of_tools(tmp_path_factory):
    """A cache with no results, which knows the compilers' digests. Those can take a third of a small test's time."""
    top = tmp_path_factory.mktemp("digests")
    for toolchain in toolchains():
        project = Project(top, toolchain)
        project.write("digests.cu", KERNEL)
        project.launch("-shared", "-Xcompiler=-fPIC", "digests.cu")
    for file in project.cache.rglob("*"):
        if file.suffix in (".m", ".f") or file.name == "counters":
            file.unlink()
    return project.cache


@pytest.fixture(autouse=True)
def caches_know_the_tools(request, monkeypatch):
    needs_empty_cache = ("test_cache_faults", "test_limits", "test_manual", "test_users", "test_windows")
    if request.module.__name__ not in needs_empty_cache:
        monkeypatch.setattr(Project, "first_cache", request.getfixturevalue("digests_of_tools"))


@pytest.fixture
def new_project(request):
    """Makes projects with light headers, unless the test is marked `real_headers` or is of a further toolchain."""

    def make(top, toolchain=None):
        project = Project(top, toolchain)
        is_real = request.node.get_closest_marker("real_headers") or project.toolchain.name != "default"
        return project if is_real else project.with_light_headers()

    return make


@pytest.fixture
def project(new_project, tmp_path):
    return new_project(tmp_path)


@pytest.fixture(params=toolchains(), ids=lambda chain: chain.name)
def any_toolchain(request, new_project, tmp_path):
    """A project for the default nvcc, and for each that TEST_TOOLKITS and TEST_HOST_COMPILERS name."""
    if request.param.name != "default" and request.module.__name__ in ("test_cache", "test_reports", "test_verify"):
        long_only()
    return new_project(tmp_path, request.param)


@pytest.fixture
def expected(project):
    """The outputs of k.cu, built with no cache."""
    project.write("k.cu", KERNEL)
    return project.build("k.cu", "--no-cache")["outputs"]


@pytest.fixture
def checkouts(new_project, tmp_path):
    """Makes checkouts that have nothing in common but their text and the shared cache."""

    def make(name, url, source="k.c"):
        project = new_project(tmp_path / name)
        project.write(source, KERNEL if source == "k.cu" else "int answer(void) { return 42; }")
        project.env.update(CUDAC_CACHE_REMOTE=url, CUDAC_CACHE_BASE_DIR=str(project.dir))
        return project

    return make
