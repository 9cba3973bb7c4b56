cmake_minimum_required(VERSION 3.22)
project(cudac VERSION 0.3.0 DESCRIPTION "A fast driver around nvcc" LANGUAGES CXX)

if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS 11 AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  message(FATAL_ERROR "Building cudac needs gcc 11 or later, and this is ${CMAKE_CXX_COMPILER_VERSION}. Name a newer one in "
                      "CXX, or install a release's wheel, which needs no compiler.")
endif()

option(CUDAC_TESTS "Build the tests and examples" OFF)
option(CUDAC_INSTALL "Offer to install and package cudac" ${PROJECT_IS_TOP_LEVEL})
option(CUDAC_WERROR "Treat warnings as errors" OFF)
set(CUDAC_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "Flags of a release build" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
                    $<$<BOOL:${CUDAC_WERROR}>:-Werror>
                    # gcc 12 sees overlaps in std::string that are not there (its bug 105329).
                    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)

add_subdirectory(src)
if(CUDAC_INSTALL)
  include(cmake/install.cmake)
endif()
if(SKBUILD)
  install(TARGETS cudac DESTINATION ${SKBUILD_SCRIPTS_DIR})
endif()
if(CUDAC_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples/api)
endif()
