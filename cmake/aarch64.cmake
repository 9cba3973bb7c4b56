# Cross-compiles for Arm with Debian's g++-aarch64-linux-gnu and its :arm64 libraries:
# cmake -B build-arm --toolchain cmake/aarch64.cmake
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
