"""A hit survives what does not matter, and only that."""

import shutil
from pathlib import Path

from project import KERNEL


def test_an_unused_macro_costs_only_the_preprocessor(project):
    project.write("k.cu", "static __global__ void no_external_symbol() {}\n")
    project.launch("-c", "k.cu", "-DNAME=one")
    assert project.launch("-c", "k.cu", "-DNAME=two").kinds("ran") == {"preprocess"}


def test_variables_count_only_for_what_they_change(project):
    project.write("k.cu", KERNEL)
    project.launch("-c", "k.cu")
    for variables in ({"NVCC_THREADS": "4", "NVCC_LDFLAGS": "-lm"}, {"LD_LIBRARY_PATH": str(project.dir)}):
        assert project.launch("-c", "k.cu", env=variables).result == "hit"
    library = project.run("gcc", "-print-file-name=libm.so.6").stdout.strip()
    (project.dir / "other").mkdir()
    shutil.copy(Path(library).resolve(), project.dir / "other/libm.so.6")
    report = project.launch("-c", "k.cu", env={"LD_LIBRARY_PATH": str(project.dir / "other")})
    assert "cicc" in report.kinds("ran") and "LD_LIBRARY_PATH finds another libm.so.6" in report["cache"]["reason"]


def test_an_option_that_only_nvccs_help_knows_goes_to_nvcc(project):
    help_line = "--brand-new <mode>      (-bn)"
    nvcc = project.script(
        "bin/nvcc", f'case "$1" in --help) echo "{help_line}"; exit; esac\nexec {project.toolchain.nvcc} "$@"'
    )
    project.write("k.cu", KERNEL)
    command = project.cudac(
        "build", "k.cu", "--dry-run", "--flags", "--brand-new on -ansi", env={"CUDA_HOME": nvcc}
    ).stdout
    assert " --brand-new=on " in command and "-Xcompiler -fPIC,-ansi" in command.replace("-ansi,-fPIC", "-fPIC,-ansi")


def test_turning_reports_on_costs_only_the_preprocessor(project):
    project.write("k.cu", KERNEL)
    project.cudac("nvcc", *project.toolchain.flags, "-c", "k.cu")
    assert project.launch("-c", "k.cu").kinds("ran") == {"preprocess"}


def test_standard_input_is_shared_by_the_directories_below_base_dir(project):
    results = []
    for folder in (project.dir / "one", project.dir / "two"):
        folder.mkdir()
        shared = {"CUDAC_CACHE_BASE_DIR": str(project.dir)}
        results.append(project.build("-", "--kind", "object", "-o", "k.o", input=KERNEL, cwd=folder, env=shared).result)
    assert results == ["miss", "hit"]
