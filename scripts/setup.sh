#!/usr/bin/env bash
# Sourced by the other scripts, from the project's root. Installs what is missing: Debian or Ubuntu packages
# through apt, and what those do not have from conda-forge, into .tools.

tools=$PWD/.tools

apt_install() {
    local package missing=() as_root=()
    for package; do
        dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    echo "Installing ${missing[*]}"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# conda_install NAME PACKAGE...: makes .tools/NAME, once.
conda_install() {
    local prefix=$tools/$1
    shift
    [[ -e $prefix/.complete ]] && return
    if ! command -v micromamba >/dev/null; then
        echo "Installing $* needs micromamba (https://mamba.readthedocs.io), which is not on PATH." >&2
        return 1
    fi
    echo "Installing $*"
    rm -rf "$prefix"
    micromamba create -y -q -p "$prefix" --override-channels -c conda-forge "$@" >/dev/null
    touch "$prefix/.complete"
}

install_build_tools() {
    apt_install g++ make cmake ninja-build libcli11-dev nlohmann-json3-dev libspdlog-dev libssl-dev libzstd-dev \
        libhiredis-dev libcurl4-openssl-dev
    [[ -x /usr/local/cuda/bin/nvcc ]] && PATH=$PATH:/usr/local/cuda/bin
    if ! command -v nvcc >/dev/null; then
        conda_install cuda cuda-version=13.0 cuda-nvcc-impl libcublas-dev
        PATH=$tools/cuda/bin:$PATH
    fi
}

# build_cudac [CMAKE_OPTION]...
build_cudac() {
    local generator=()
    [[ -e build/CMakeCache.txt ]] || generator=(-G Ninja)
    cmake -S . -B build "${generator[@]}" "$@" >/dev/null
    cmake --build build --parallel "$(nproc)"
}
