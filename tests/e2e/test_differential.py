import pytest
from differential import Walk, shortcuts_to_take, walk

pytestmark = pytest.mark.real_headers


def test_cudac_equals_plain_nvcc_through_random_edits_and_takes_every_shortcut(any_toolchain):
    taken = walk(any_toolchain, seed=1, steps=8)
    expected = shortcuts_to_take()
    if "clang" in " ".join(any_toolchain.toolchain.flags):
        expected -= {"split_host", "ignore_lines"}  # They are only for gcc.
    assert set(taken) - {"hit", "partial", "miss"} == expected


@pytest.mark.tier("differential")
def test_cudac_equals_plain_nvcc_between_folders_and_with_debug_data_after_shared_heads(project):
    walker = Walk(project, seed=2, light=True)
    for folder in ("first", "second"):
        (project.dir / folder).mkdir()
        walker.folder = folder
        outcome = walker.step(walker.undo)
    assert "hit" in outcome
    walker.step(walker.add_debug_data)
    walker.step(walker.next_source)
    assert "resume" in walker.step(walker.next_source)
    for move in (walker.add_host_debug_data, walker.edit_constant, walker.switch_folder, walker.switch_checkout):
        assert "hit" not in walker.step(move)
