import signal
import subprocess

import pytest
from project import CUDAC, KERNEL, Project, long_only, toolchains

# A run in the background ignores SIGINT, and would pass that on to the cudac that some tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def no_compiler_outlives_its_test():
    yield
    while Project.made:
        subprocess.run(
            [CUDAC, "resume", "stop"], env={"CUDAC_CACHE_DIR": str(Project.made.pop().cache)}, capture_output=True
        )


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(params=toolchains(), ids=lambda chain: chain.name)
def any_toolchain(request, tmp_path):
    """A project for the default nvcc, and for each that TEST_TOOLKITS and TEST_HOST_COMPILERS name."""
    if request.param.name != "default" and request.module.__name__ in ("test_cache", "test_reports", "test_verify"):
        long_only()
    return Project(tmp_path, request.param)


@pytest.fixture
def expected(project):
    """The outputs of k.cu, built with no cache."""
    project.write("k.cu", KERNEL)
    return project.build("k.cu", "--no-cache")["outputs"]


@pytest.fixture
def checkouts(tmp_path):
    """Makes checkouts that have nothing in common but their text and the shared cache."""

    def make(name, url, source="k.c"):
        project = Project(tmp_path / name)
        project.write(source, KERNEL if source == "k.cu" else "int answer(void) { return 42; }")
        project.env.update(CUDAC_CACHE_REMOTE=url, CUDAC_CACHE_BASE_DIR=str(project.dir))
        return project

    return make
