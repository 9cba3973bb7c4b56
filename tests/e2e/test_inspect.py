"""`cudac inspect`, held to cuobjdump and to the toolkit's occupancy calculator, and long kernel names."""

import html
import json
import re
import shutil

import pytest
from project import KERNEL, ROOT, Project, cuda_extras
from test_reports import HUNGRY

SOURCE = (
    HUNGRY
    + """template <int N> __global__ void __launch_bounds__(64) scale(float* x) {
    x[threadIdx.x] *= N;
}
template __global__ void scale<2>(float*);
template __global__ void scale<3>(float*);
"""
)
ARCHITECTURES = ["-gencode=arch=compute_80,code=[sm_80,compute_80]", "-gencode=arch=compute_90a,code=sm_90a"]
CALCULATOR = """#include <cuda_occupancy.h>
#include <cstdio>
int main() {
    cudaOccDeviceProp device;
    cudaOccFuncAttributes kernel;
    int block, dynamic;
    while (scanf("%d %d %d %zu %d %zu %d %d", &device.computeMajor, &device.computeMinor, &device.maxThreadsPerMultiprocessor,
                 &device.sharedMemPerMultiprocessor, &kernel.numRegs, &kernel.sharedSizeBytes, &block, &dynamic) == 8) {
        device.maxThreadsPerBlock = kernel.maxThreadsPerBlock = 1024, device.warpSize = 32, device.numSms = 1;
        device.regsPerBlock = device.regsPerMultiprocessor = 65536;
        device.sharedMemPerBlock = 49152, device.reservedSharedMemPerBlock = 1024;
        device.sharedMemPerBlockOptin = device.sharedMemPerMultiprocessor - 1024;
        cudaOccDeviceState state;
        cudaOccResult result;
        if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state, block, dynamic)) return 1;
        printf("%d\\n", 100 * result.activeBlocksPerMultiprocessor * ((block + 31) / 32 * 32) / device.maxThreadsPerMultiprocessor);
    }
}
"""


def listed(project, *arguments):
    return json.loads(project.cudac("inspect", *arguments, "--json").stdout)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("inspect")).with_light_headers()
    project.write("k.cu", SOURCE)
    project.nvcc("-c", "k.cu", *ARCHITECTURES, "-lineinfo", "-Xcompiler", "-fPIC", "-Xfatbin", "-compress-all")
    project.nvcc("-lib", "k.o", "-o", "k.a")
    project.nvcc("-shared", "k.o", *ARCHITECTURES, "-o", "k.so")
    return project


@pytest.mark.parametrize("file", ["k.o", "k.a", "k.so"])
def test_resources_are_those_that_cuobjdump_reads(built, file):
    dump, expected = built.run(cuda_extras() / "bin/cuobjdump", "-res-usage", file).stdout, set()
    for arch, text in re.findall(r"arch = (sm_\w+)(.*?)(?=Fatbin|\Z)", dump, re.DOTALL):
        expected |= {(arch, *row) for row in re.findall(r"Function (\w+):\n +REG:(\d+) STACK:(\d+)", text)}
    ours = {
        (each["arch"], each["symbol"], str(each["registers"]), str(each["stack_bytes"])) for each in listed(built, file)
    }
    assert ours == expected and len(ours) == 6


def test_every_toolkits_compression_and_relocatable_code(any_toolchain):
    project = any_toolchain
    project.write("k.cu", SOURCE + "int main() {}")
    project.nvcc("k.cu", "-rdc=true", "-arch=sm_86", "-Xfatbin", "-compress-all", "-o", "app")
    assert [each["name"] for each in listed(project, "app")] == [
        "hungry(float*)",
        "void scale<2>(float*)",
        "void scale<3>(float*)",
    ]
    assert ".entry _Z6hungryPf(" in project.cudac("inspect", "app", "--show", "ptx", "--kernel", "hungry").stdout
    project.nvcc("k.cu", "-cubin", "-arch=sm_86")
    assert {each["arch"] for each in listed(project, "k.cubin")} == {"sm_86"}


def test_a_source_has_its_spills_and_leaves_no_file(project):
    project.write("k.cu", HUNGRY)
    (kernel,) = listed(project, "k.cu", "-maxrregcount=24", "-c", "-o", "k.o")
    assert kernel["spill_bytes"] > 0 and [file.name for file in project.dir.iterdir()] == ["k.cu"]
    (built,) = project.build("k.cu", "-maxrregcount=24", "-cubin")["kernels"]
    assert all(kernel[field] == built[field] for field in built.keys() - {"source"})
    assert listed(project, "k.cubin")[0]["spill_bytes"] is None, "a cubin does not record them"


def test_occupancy_is_the_toolkits(built):
    built.write("calculator.cpp", CALCULATOR)
    built.nvcc("calculator.cpp", "-o", "calculator")
    devices = {"sm_80": "8 0 2048 167936", "sm_90a": "9 0 2048 233472"}
    cases, ours = [], []
    for block in (32, 100, 256, 640, 1024):
        for dynamic in (0, 9000, 40000):
            for kernel in listed(
                built, "k.o", "--kernel", "hungry", f"--block-size={block}", f"--dynamic-shared={dynamic}"
            ):
                cases.append(
                    f"{devices[kernel['arch']]} {kernel['registers']} {kernel['shared_bytes']} {block} {dynamic}"
                )
                ours.append(kernel["occupancy_percent"])
    assert ours == [int(line) for line in built.run("./calculator", input="\n".join(cases)).stdout.split()]
    assert len(set(ours)) > 5
    assert {each["limited_by"] for each in listed(built, "k.o", "--kernel", "hungry")} == {"registers"}
    assert {each["limited_by"] for each in listed(built, "k.o", "--kernel", "scale", "--block-size=128")} == {
        "launch bounds"
    }


def test_every_architecture_of_nvcc_has_the_occupancy_of_a_required_block_size(project):
    project.write(
        "k.ptx", ".version 8.0\n.target sm_75\n.address_size 64\n.visible .entry k() .reqntid 800, 1, 1 { ret; }"
    )
    for arch in project.nvcc("--list-gpu-code").stdout.split():
        project.run(project.toolchain.bin / "ptxas", f"-arch={arch}", "k.ptx", "-o", "k.cubin")
        assert listed(project, "k.cubin")[0]["block_size"] == 800, arch
    assert listed(project, "k.cubin", "--block-size=256")[0]["occupancy_percent"] == 0


def test_one_kernels_ptx_and_sass_with_source_lines(built):
    ptx = built.cudac("inspect", "k.o", "--kernel", "scale<3>", "--show", "ptx").stdout
    assert re.search(r"// k.cu:10  x\[threadIdx.x\] \*= N;\n(?s:.*)0f40400000", ptx) and ptx.count(".entry") == 1
    env = {"PATH": f"{cuda_extras()}/bin:{built.env['PATH']}"}
    sass = built.cudac("inspect", "k.so", "--kernel", "scale<3>", "--show", "sass", "--arch", "80", env=env).stdout
    assert sass.startswith("// void scale<3>(float*) for sm_80\n") and "// k.cu:10  x[threadIdx.x] *= N;" in sass
    theirs = built.run("cuobjdump", "-sass", "-arch", "sm_80", "-fun", "_Z5scaleILi3EEvPf", "k.o", env=env).stdout
    operations = re.compile(r"/\*[0-9a-f]{4}\*/ +(\S+?);?\s")
    assert operations.findall(sass) == operations.findall(theirs) != []


def test_what_cannot_be_shown_says_why(built):
    def refusal(*arguments, code=1, **options):
        return built.cudac("inspect", *arguments, code=code, **options).stderr

    assert "void scale<2>(float*)\n  void scale<3>" in refusal("k.o", "--show", "ptx", "--kernel", "scale", code=2)
    assert "hungry(float*)" in refusal("k.o", "--kernel", "nothing")
    assert "holds no machine code" in refusal("/bin/sh") and "no such file" in refusal("none.o", code=2)
    assert "built already" in refusal("k.o", "-O2", code=2)
    bare = {"PATH": "/none", "CUDA_HOME": str(built.dir / "bare")}
    built.script("bare/bin/nvcc", "")
    assert "cuda-nvdisasm from conda-forge" in refusal("k.o", "--show", "sass", "--kernel", "hungry", env=bare)
    whole = built.read("k.o")
    start = whole.index(b"\x50\xed\x55\xba")
    (built.dir / "cut.o").write_bytes(whole[: start + 500])
    (built.dir / "bad.o").write_bytes(whole[: start + 200] + bytes(300) + whole[start + 500 :])
    assert "cut short" in refusal("cut.o") and "damaged" in refusal("bad.o")


@pytest.mark.real_headers
@pytest.mark.tier("heavy")
def test_a_cutlass_kernel_is_readable_everywhere(project):
    shutil.copy(ROOT / "tests/data/cutlass_gemm.cu", project.dir / "k.cu")
    project.env["CUDAC_REPORT_DIR"] = "reports"
    arguments = ["k.cu", "-cubin", "-arch=sm_80", "--expt-relaxed-constexpr", "-I", cuda_extras() / "include"]
    (kernel,) = project.build(*arguments)["kernels"]
    (symbol,) = [each["symbol"] for each in listed(project, "k.cubin")]
    assert len(symbol) > 1024 and kernel["name"].startswith("void cutlass::Kernel<cutlass::gemm::kernel::Gemm<")
    failure = project.build(*arguments, "--max-registers", "32", code=1).stderr
    project.build(*arguments)
    (short,) = re.findall(r"(?m)^  (cutlass::Kernel<Gemm<.*#\w{6})", project.cudac("report", "reports").stdout)
    assert len(short) <= 60 and f"{short} for sm_80 uses" in failure
    assert kernel["name"] in project.cudac("inspect", "k.cubin", "--kernel", short[-7:]).stdout
    assert (
        json.loads(project.cudac("report", "reports", "--format", "json").stdout)["kernels"][0]["kernel"]
        == kernel["name"]
    )

    old = {"schema_version": 1, "stages": [], "kernels": [{**kernel, "name": symbol, "registers": 1}]}
    assert short in project.cudac("report", "--compare", project.write("old.json", json.dumps(old)), "reports").stdout

    measure = """<script>
    const name = document.querySelector("details"), closed = name.offsetHeight, page = document.documentElement;
    name.open = true;
    document.body.dataset.found = [closed < 30, name.offsetHeight > 100, page.scrollWidth <= page.clientWidth];
    </script>"""
    dom = project.browse(project.cudac("report", "reports", "--format", "html").stdout + measure)
    assert 'data-found="true,true,true"' in dom and html.unescape(dom).count(kernel["name"]) == 1


def test_figures_before_the_device_link_and_ptx_of_several_architectures(project):
    project.write("k.cu", "extern __device__ int f(); __global__ void k(int* x) { *x = f(); }")
    assert "final only after the device link:\n  k(int*)" in project.cudac("inspect", "k.cu", "-dc").stderr
    assert project.cudac("inspect", "k.cu", "-dc", "--arch", "80,90", "--show", "ptx").stdout.count(".entry") == 2


@pytest.mark.tier("heavy")
def test_inspect_takes_the_stages_that_a_build_has_run(project):
    project.write("k.cu", KERNEL)
    project.build("k.cu", "--arch", "sm_90")
    for show in ("resources", "ptx"):
        reports = project.top / show
        shown = project.cudac("inspect", "k.cu", "--arch", "sm_90", "--show", show, "--set", f"report.dir={reports}")
        (file,) = reports.iterdir()
        assert "fill(float*)" in shown.stdout
        assert project.checked(file.read_text(), "", False).kinds("ran") <= {"preprocess", "fatbinary"}


def test_a_source_need_not_get_through_the_host_pass(project):
    project.write("k.cu", "#if __CUDA_ARCH__ < 800\n#error too old\n#endif\n__global__ void k(int* p) { *p = 1; }\n")
    assert "k(int*)" in project.cudac("inspect", "k.cu", "--arch", "sm_90").stdout
