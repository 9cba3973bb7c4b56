#!/usr/bin/env bash
# Cross-compiles build-arm/cudac for aarch64, and tests it under qemu-user with NVIDIA's Arm wheels.
# It needs Debian, and Linux 6.7 or later, where a user namespace has its own list of interpreters for foreign programs.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

root=$tools/arm

# The packages are only unpacked, so this machine's own stay as they are.
make_root() {
    local state=$root/var/apt archive
    local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)"
        -o Dir::State="$state" -o Dir::State::status="$state/status" -o Dir::Cache="$state")
    rm -rf "$root"
    mkdir -p "$state"/{lists,archives}/partial "$root"/{dev,proc,tmp}
    touch "$state/status"
    "${apt[@]}" update
    "${apt[@]}" install -y --download-only --no-install-recommends g++ bash dash coreutils grep sed perl-base catch2 \
        "${libraries[@]}"
    for archive in "$state"/archives/*.deb; do dpkg-deb -x "$archive" "$root"; done
    rm -r "$state"
    python3 -m pip install -q --only-binary :all: --platform manylinux2014_aarch64 --target "$root/opt" \
        'nvidia-cuda-nvcc==13.0.*' 'nvidia-cuda-crt==13.0.*' 'nvidia-nvvm==13.0.*' 'nvidia-cuda-runtime==13.0.*' \
        'nvidia-cuda-cccl==13.0.*'
    touch "$root/.complete"
}

run_in_root() {
    mount -t binfmt_misc binfmt_misc /proc/sys/fs/binfmt_misc
    cat /usr/lib/binfmt.d/qemu-aarch64.conf >/proc/sys/fs/binfmt_misc/register
    for directory in /dev /proc; do mount --rbind "$directory" "$root$directory"; done
    mount -t tmpfs tmpfs "$root/tmp"
    mkdir -p "$root$PWD"
    mount --bind "$PWD" "$root$PWD"
    env -i PATH="$PWD/build-arm:/opt/nvidia/cu13/bin:/usr/bin:/bin" HOME=/tmp \
        unshare --root "$root" --wd "$PWD" /bin/bash "$@"
}

if [[ ${1-} == --in-namespace ]]; then
    run_in_root tests/arm.sh
    exit
fi

apt_install make cmake ninja-build g++-aarch64-linux-gnu qemu-user-static python3-pip
[[ -e $root/.complete ]] || make_root
build_in build-arm --toolchain cmake/aarch64.cmake -DCMAKE_SYSROOT="$root" -DCUDAC_TESTS=ON -DCUDAC_WERROR=ON \
    -- --target cudac unit_tests
unshare --map-root-user --mount --pid --fork --mount-proc scripts/arm.sh --in-namespace
