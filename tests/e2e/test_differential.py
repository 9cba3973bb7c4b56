import pytest
from differential import walk
from project import shortcuts_in_manual

pytestmark = pytest.mark.real_headers


def test_cudac_equals_plain_nvcc_through_random_edits_and_takes_every_shortcut(any_toolchain):
    taken = walk(any_toolchain, seed=1, steps=8)
    expected = {name for name, is_default in shortcuts_in_manual().items() if is_default}
    if "clang" in " ".join(any_toolchain.toolchain.flags):
        expected -= {"split_host", "ignore_lines"}  # They are only for gcc.
    assert set(taken) - {"hit", "partial", "miss"} == expected
