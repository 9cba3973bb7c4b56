"""The files that scripts/release.sh makes, as a user gets them; and an install from a git URL."""

import os
import re
import shutil
import subprocess
import sys
import zipfile

import pytest
from project import ROOT, need
from test_python import check_load

pytestmark = [pytest.mark.tier("release"), pytest.mark.xdist_group("release"), pytest.mark.real_headers]

TOOLS = ROOT / ".tools"
PIP = [sys.executable, "-m", "pip", "--quiet"]
MAIN_JOB = """set -e
cudac build mod.cu --libs cublas
for edit in 2 3 4; do
    sed -i "s/(i + .)/(i + $edit)/" mod.cu
    CUDAC_VERIFY=1 cudac exec -- nvcc -c mod.cu
    cudac build mod.cu --libs cublas --set verify=1
done
cudac cache stats --json > stats.json
cudac resume stop
"""


@pytest.fixture(scope="module")
def dist():
    subprocess.run([ROOT / "scripts/release.sh"], check=True)
    return ROOT / "dist"


@pytest.fixture
def user(project):
    """A project that has the main job's source, and no cudac."""
    shutil.copy(ROOT / "examples/module/mod.cu", project.dir)
    project.env["PATH"] = f"{project.dir}/venv/bin:{project.toolchain.bin}:/usr/bin:/bin"
    return project


def wheel_of(dist, processor="x86_64"):
    (wheel,) = dist.glob(f"cudac-*-py3-none-manylinux_2_28_{processor}.whl")
    return wheel


def install(project, requirement):
    as_configured = {name: value for name, value in os.environ.items() if name.startswith(("PIP_", "HOME"))}
    project.run(sys.executable, "-m", "venv", "--without-pip", "venv")
    project.run(*PIP, "--python", "venv/bin/python", "install", requirement, env=as_configured)


def check_main_job_has_run(project):
    report = project.checked(project.read("mod.so.json"), "", False)
    assert {stage["kind"] for stage in report["stages"] if "resume" in stage["shortcuts"]} >= {
        "preprocess",
        "cudafe",
        "cicc",
    }
    assert '"verified_same": 6' in project.read("stats.json").decode()


def test_the_wheel_does_the_main_job(dist, user):
    install(user, wheel_of(dist))
    user.run("bash", "-c", MAIN_JOB)
    check_main_job_has_run(user)


def test_load_works_after_an_install_into_a_target_folder(dist, user):
    user.run(*PIP, "install", "--no-index", "--target", "site", wheel_of(dist))
    assert (user.dir / "site/cudac/py.typed").exists()
    check_load(user, sys.executable, {"PYTHONPATH": "site"})


def test_the_wheel_does_the_main_job_on_glibc_2_28(dist, user):
    """In a root directory that has the C library of the release's sysroot, and conda-forge's compiler, shell and Python."""
    root, system = user.top / "root", (TOOLS / "old-system").resolve()
    toolkit = user.toolchain.bin.parent
    shutil.copytree(system / "x86_64-conda-linux-gnu/sysroot/lib64", root / "lib64", symlinks=True)
    for library in ("libgcc_s.so.1", "libstdc++.so.6"):
        shutil.copy(system / "lib" / library, root / "lib64")
    for folder in ("bin", "usr", "tmp", "dev", "proc", system, toolkit, user.top):
        (root / str(folder).lstrip("/")).mkdir(parents=True, exist_ok=True)
    (root / "bin/sh").symlink_to(system / "bin/bash")
    (root / "usr/bin").symlink_to(system / "bin")
    shutil.copy(wheel_of(dist), user.dir)
    mounts = "".join(
        f"mount --rbind '{each}' '{root}{each}'; " for each in ("/dev", "/proc", system, toolkit, user.top)
    )
    job = f"python -c 'import os; print(os.confstr(\"CS_GNU_LIBC_VERSION\"))'; python -m venv venv; venv/bin/pip install -q --no-index *.whl; {MAIN_JOB}"
    enter = f'set -e; {mounts} PATH={user.dir}/venv/bin:{toolkit}/bin:{system}/bin exec {need("unshare")} --root {root} --wd {user.dir} /bin/sh -c "$0"'
    result = user.run("unshare", "--map-root-user", "--mount", "sh", "-c", enter, job)
    assert result.stdout.startswith("glibc 2.28")
    check_main_job_has_run(user)


@pytest.mark.parametrize("processor, debian", [("x86_64", "amd64"), ("aarch64", "arm64")])
def test_each_file_has_one_program_for_glibc_2_28_and_its_notices(dist, project, processor, debian):
    (deb,), (archive,) = dist.glob(f"*_{debian}.deb"), dist.glob(f"*-{processor}.tar.gz")
    assert project.run("dpkg-deb", "--field", deb, "Depends").stdout == "libc6 (>= 2.28)\n"
    project.run("dpkg-deb", "--extract", deb, "deb")
    project.run("tar", "xf", archive, "--strip-components=1", "--one-top-level=tar")
    zipfile.ZipFile(wheel_of(dist, processor)).extractall(project.dir / "wheel")
    for folder in ("deb", "tar", "wheel"):
        (program,) = (file for file in (project.dir / folder).rglob("cudac") if file.parent.name in ("bin", "scripts"))
        (licences,) = (project.dir / folder).rglob("THIRD-PARTY-LICENCES.txt")
        assert all(text in licences.read_text() for text in ("Nemanja Trifunovic", "Apache License", "GCC RUNTIME"))
        # That covers the libraries that it carries within itself too.
        content = program.read_bytes()
        assert max(map(int, re.findall(rb"GLIBC_2\.(\d+)", content))) <= 28
        assert os.fsencode(ROOT) not in content and os.fsencode(TOOLS.resolve()) not in content
    assert (project.dir / "tar/share/man/man1/cudac.1").exists()
    sysroot = next((TOOLS / f"release-{processor}").glob(f"{processor}-*/sysroot"))
    emulator = [need("qemu-aarch64-static"), "-L", sysroot] if processor == "aarch64" else []
    assert project.run(*emulator, "tar/bin/cudac", "--version").stdout.startswith("cudac ")


def test_the_conda_recipe_makes_a_package(dist, project):
    recipe = ["--recipe", ROOT / "packaging/conda", "--output-dir", project.dir / "out"]
    subprocess.run([TOOLS / "rattler/bin/rattler-build", "build", *recipe], check=True, cwd=project.dir)
    assert list(project.dir.glob("out/linux-64/cudac-*.conda"))


def test_an_install_from_a_git_url_does_the_main_job(user):
    install(user, f"git+{ROOT.as_uri()}")
    user.run("bash", "-c", MAIN_JOB)
    check_main_job_has_run(user)
