# An ordinary CMake project:  cmake -B build -DCMAKE_CUDA_COMPILER_LAUNCHER=cudac
cmake_minimum_required(VERSION 3.22)
set(CMAKE_CUDA_ARCHITECTURES 80 CACHE STRING "Architectures to build for")
project(scale LANGUAGES CUDA)

add_executable(scale main.cu scale.cu)
target_include_directories(scale PRIVATE .)
