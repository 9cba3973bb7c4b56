# Finds the headers of every library, and stops with the command that installs those that are missing. CLI11, fmt,
# nlohmann/json, spdlog and utfcpp have nothing else that cudac uses.
set(missing_deb "")
set(missing_rpm "")
add_library(cudac_header_libraries INTERFACE)

macro(cudac_find_header header deb rpm)
  string(MAKE_C_IDENTIFIER "CUDAC_HEADER_${header}" found)
  find_path(${found} ${header} PATH_SUFFIXES utf8cpp libiberty ${search})
  if(NOT ${found})
    list(APPEND missing_deb ${deb})
    list(APPEND missing_rpm ${rpm})
  elseif(search)
    string(REGEX REPLACE "/.*" "" folder ${header})
    file(CREATE_LINK ${${found}}/${folder} ${PROJECT_BINARY_DIR}/headers/${folder} SYMBOLIC)
  else()
    target_include_directories(cudac_header_libraries SYSTEM INTERFACE ${${found}})
  endif()
endmacro()

set(search "")
if(WIN32 AND CMAKE_CROSSCOMPILING)
  # This machine's copies serve. They are linked into a folder of their own, away from its C library's headers.
  set(search PATHS /usr/local/include /usr/include NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/headers)
  target_include_directories(cudac_header_libraries SYSTEM INTERFACE ${PROJECT_BINARY_DIR}/headers)
endif()
cudac_find_header(CLI/CLI.hpp libcli11-dev cli11-devel)
cudac_find_header(fmt/format.h libfmt-dev fmt-devel)
cudac_find_header(nlohmann/json.hpp nlohmann-json3-dev json-devel)
cudac_find_header(spdlog/logger.h libspdlog-dev spdlog-devel)
cudac_find_header(utf8/checked.h libutfcpp-dev utf8cpp-devel)
if(NOT WIN32)
  # libcurl itself is loaded when a shared cache is first used.
  cudac_find_header(curl/curl.h libcurl4-openssl-dev libcurl-devel)
  cudac_find_header(demangle.h libiberty-dev binutils-devel)
  cudac_find_header(hiredis/hiredis.h libhiredis-dev hiredis-devel)
  cudac_find_header(lz4.h liblz4-dev lz4-devel)
  cudac_find_header(openssl/sha.h libssl-dev openssl-devel)
  cudac_find_header(zstd.h libzstd-dev libzstd-devel)
endif()

if(missing_deb)
  list(JOIN missing_deb " " missing_deb)
  list(JOIN missing_rpm " " missing_rpm)
  # A line that starts with a space is not wrapped.
  message(FATAL_ERROR "Building cudac needs libraries that are missing. On Debian or Ubuntu, run:\n"
                      "  sudo apt install ${missing_deb}\n"
                      "On Fedora, or on RHEL with EPEL:\n"
                      "  sudo dnf install ${missing_rpm}\n"
                      "A release's wheel needs none of them.")
endif()

# spdlog's namespace has no version. Under another name, it cannot clash with that of a program that links libcudac.a.
target_compile_definitions(cudac_header_libraries INTERFACE FMT_HEADER_ONLY SPDLOG_FMT_EXTERNAL SPDLOG_PREVENT_CHILD_FD
                                                            spdlog=cudac_spdlog)
