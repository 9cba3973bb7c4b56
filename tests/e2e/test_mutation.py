"""A key that is looser than the full text still decides the output."""

import pytest
from differential import LIGHT_FLAGS, LIGHT_HEADER
from mutation import EDITS, Findings, Mutant, build, mutate

pytestmark = pytest.mark.real_headers

SOURCE = """__device__ float weigh(const float* x, int n) {
    float sum = 0.5f;
    for (int i = 0; i < n; ++i) sum += x[i] * 3;
    return sum;
}
__global__ void scale(float* x, const float* __restrict__ y, int n) {
    __shared__ float part[32];
    part[threadIdx.x % 32] = weigh(y, n);
    if (threadIdx.x >= 2 && blockIdx.x == 0) x[threadIdx.x / 4] = part[n] + blockDim.x;
}
int run(float* x, int n) {
    for (int i = 0; i < 2; ++i) scale<<<1, 64>>>(x, x + 8, n);
    return n == 7;
}
"""


def light_nvcc(project):
    project.write("light.h", LIGHT_HEADER + "__device__ void __nanosleep(unsigned), __trap();\n")
    return [project.toolchain.nvcc, *LIGHT_FLAGS, "-O2", "-arch=sm_90", "-rdc=true"]


@pytest.mark.tier("differential")
def test_equal_keys_mean_equal_outputs(project):
    findings = mutate([project.write("k.cu", SOURCE)], 66, seed=1, nvcc=light_nvcc(project))
    assert findings.collisions == []
    assert set(findings.kinds) == set(EDITS)
    assert findings.shared_keys > 10


def test_the_check_finds_the_collision_of_a_key_made_of_the_stub_alone(project):
    collisions = []
    for options in ({"keyed_files": ("k.cudafe1.stub.c",)}, {}):
        findings = Findings()
        for value in "12":
            mutant = Mutant(project.dir / "k.cu", "constant", value, f"int f() {{ return {value}; }}")
            findings.add(build(mutant, light_nvcc(project), **options))
        collisions.append(len(findings.collisions))
    assert collisions == [1, 0]
