"""A key that is looser than the full text still decides the output."""

from differential import LIGHT_FLAGS, LIGHT_HEADER
from mutation import EDITS, Findings, Mutant, build, mutate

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


def test_equal_keys_mean_equal_outputs(project):
    findings = mutate([project.write("k.cu", SOURCE)], 66, seed=1, nvcc=light_nvcc(project))
    assert findings.collisions == []
    assert set(findings.kinds) == set(EDITS)
    assert set(findings.shared_keys) == {"ignore_lines", "optimiser_cutoff"}


def test_the_check_finds_the_collision_of_a_key_made_of_the_ir_alone(project):
    kernel = """__global__ void first(float* x, const float* y) {{
    float v = x[0];
#pragma unroll
    for (int i = 0; i < 2; i++) v = v * y[i] + y[(i * 7) % 2] / (v + i);
    x[threadIdx.x] = v;
}}
__global__ void quarter(int* x, int n) {{
    {}
    *x = n / 4;
}}
"""
    collisions = []
    for options in ({"front_end_files": ("k.ptx",)}, {}):
        findings = Findings()
        for hint in ("", "if (n != 8) __builtin_unreachable();"):
            findings.add(
                build(
                    Mutant(project.dir / "k.cu", "builtin", hint, kernel.format(hint)), light_nvcc(project), **options
                )
            )
        collisions.append(len(findings.collisions))
    assert collisions == [1, 0]
