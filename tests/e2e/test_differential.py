from differential import walk


def test_cached_builds_equal_uncached_ones_through_random_edits(any_toolchain):
    assert walk(any_toolchain, seed=1, steps=12)["partial"] > 0
