#!/usr/bin/env bash
# Makes the release files in dist/: a wheel, a .tar.gz and a .deb for each processor that is named, by default x86_64 and
# aarch64. It runs on x86-64 Debian 12, and needs micromamba, CMake and ninja.
#
# The compilers are conda-forge's, whose C library is glibc 2.28, so a program that they link runs on that and on any
# later one. The other libraries are Debian's static ones. They are only unpacked, and the link fails if one of them
# wants a newer function.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

glibc=2.28
declare -A debian_name=([x86_64]=amd64 [aarch64]=arm64)
# For x86-64 it is the oldest gcc that builds cudac, so that any later one can link libcudac.a.
declare -A compiler=([x86_64]=gxx_impl_linux-64=11 [aarch64]=gxx_impl_linux-aarch64=14)
declare -A sysroot=([x86_64]=sysroot_linux-64 [aarch64]=sysroot_linux-aarch64)

install_compiler() {
    conda_install "release-$1" "${compiler[$1]}" "${sysroot[$1]}=$glibc"
    # It would write its own folder into each program, as a place to look for libraries.
    sed -i 's/%{!static:-rpath [^}]*}//' "$tools/release-$1"/lib/gcc/*/*/specs
}

unpack_libraries() {
    local root=$tools/release-$1/debian archive
    local apt=(apt-get -qq -o APT::Architecture="${debian_name[$1]}" -o APT::Architectures="${debian_name[$1]}"
        -o APT::Sandbox::User="$(id -un)" -o Dir::State="$root/apt" -o Dir::State::status=/dev/null -o Dir::Cache="$root/apt")
    [[ -e $root/.complete ]] && return
    mkdir -p "$root"/apt/{lists,archives}/partial
    "${apt[@]}" update
    (cd "$root/apt" && "${apt[@]}" download "${libraries[@]}")
    for archive in "$root"/apt/*.deb; do dpkg-deb -x "$archive" "$root"; done
    rm -r "$root/apt"
    touch "$root/.complete"
}

collect_licences() {
    local prefix=$tools/release-$1 package file
    for package in "${libraries[@]}"; do
        printf '==== %s ====\n\n' "$package"
        cat "$prefix/debian/usr/share/doc/$package/copyright"
    done
    # Debian's notices refer to the last four.
    for file in "$prefix"/share/licenses/gcc*/RUNTIME.LIBRARY.EXCEPTION /usr/share/common-licenses/{Apache-2.0,GPL-2,GPL-3,LGPL-2.1}; do
        printf '\n==== %s ====\n\n' "${file##*/}"
        cat "$file"
    done
}

build() {
    local prefix=$tools/release-$1 directory=build-release/$1 options=()
    mkdir -p "$directory"
    collect_licences "$1" >"$directory/THIRD-PARTY-LICENCES.txt"
    if [[ $1 != x86_64 ]]; then
        [[ -e build-release/x86_64/src/cudac.1 ]] || { echo "The man page comes from x86_64, so make that first." >&2; exit 1; }
        options=(-DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR="$1" -DCUDAC_MANUAL_FROM="$PWD/build-release/x86_64")
    fi
    build_in "$directory" "${options[@]}" -DCMAKE_CXX_COMPILER="$prefix/bin/$1-conda-linux-gnu-g++" \
        -DCMAKE_PREFIX_PATH="$prefix/debian/usr" -DCMAKE_LIBRARY_ARCHITECTURE="$1-linux-gnu" -DCMAKE_INSTALL_LIBDIR=lib \
        -DCMAKE_CXX_FLAGS="-ffile-prefix-map=$PWD=. -ffile-prefix-map=$(realpath "$prefix")=. -isystem $prefix/debian/usr/include/$1-linux-gnu" \
        -DCUDAC_LICENCE_TEXTS="$PWD/$directory/THIRD-PARTY-LICENCES.txt" \
        -DCPACK_DEBIAN_PACKAGE_ARCHITECTURE="${debian_name[$1]}" -DCPACK_DEBIAN_PACKAGE_DEPENDS="libc6 (>= $glibc)"
}

# The wheel is the Python package with that same program added, so nothing is compiled twice.
pack() {
    local directory=build-release/$1 work=build-release/$1/packing tree
    rm -rf "$work"
    cpack --config "$directory/CPackConfig.cmake" -B "$work" >/dev/null
    mv "$work"/*.tar.gz "$work"/*.deb dist

    python -m pip wheel -q --no-deps -Cwheel.cmake=false -Cwheel.platlib=true -w "$work/plain" .
    python -m wheel tags --remove --platform-tag "linux_$1" "$work"/plain/*.whl >/dev/null
    python -m wheel unpack -d "$work/tree" "$work"/plain/*.whl >/dev/null
    tree=$(echo "$work"/tree/*)
    mkdir -p "$tree/${tree##*/}".{data/scripts,dist-info/licenses}
    "$tools/release-$1/bin/$1-conda-linux-gnu-strip" -o "$tree/${tree##*/}.data/scripts/cudac" "$directory/cudac"
    cp NOTICES.md "$directory/THIRD-PARTY-LICENCES.txt" "$tree/${tree##*/}.dist-info/licenses"
    python -m wheel pack -d "$work" "$tree" >/dev/null
    # Its --plat takes only this machine's processor, so it is left to find the tag, which is checked afterwards.
    auditwheel repair -w dist "$work"/*.whl
    compgen -G "dist/*manylinux_${glibc/./_}_$1*.whl" >/dev/null || { echo "The wheel is not for glibc $glibc." >&2; exit 1; }
}

processors=("$@")
((${#processors[@]})) || processors=(x86_64 aarch64)
for processor in "${processors[@]}"; do
    [[ -v compiler[$processor] ]] || { echo "usage: $0 [x86_64] [aarch64]" >&2; exit 2; }
done
conda_install release python=3.12 pip wheel auditwheel patchelf
PATH=$tools/release/bin:$PATH
rm -rf dist
mkdir dist
for processor in "${processors[@]}"; do
    install_compiler "$processor"
    unpack_libraries "$processor"
    build "$processor"
    pack "$processor"
done
(cd dist && sha256sum cudac* | tee SHA256SUMS)
