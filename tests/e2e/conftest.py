import pytest
from project import Project, toolchains


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(params=toolchains(), ids=lambda chain: chain.name)
def any_toolchain(request, tmp_path):
    """A project for the default nvcc, and for each that TEST_TOOLKITS and TEST_HOST_COMPILERS name."""
    return Project(tmp_path, request.param)
