find_package(Threads REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(CLI11 2.1 REQUIRED)
find_package(spdlog REQUIRED)
# Only its header: libcurl is loaded when a shared cache is first used.
find_package(CURL REQUIRED)
# Loading a shared library costs as much as a whole cache hit, so these are linked statically where they can be.
find_library(CUDAC_CRYPTO NAMES libcrypto.a crypto REQUIRED)
find_library(CUDAC_HIREDIS NAMES libhiredis.a hiredis REQUIRED)
find_library(CUDAC_ZSTD NAMES libzstd.a zstd REQUIRED)

add_library(cudac_trace MODULE os/trace_library.cpp)
target_include_directories(cudac_trace PRIVATE .)
target_compile_options(cudac_trace PRIVATE -fno-exceptions -fno-rtti -fvisibility=hidden -fno-sanitize=all)
target_link_options(cudac_trace PRIVATE -s -fno-sanitize=all LINKER:--as-needed LINKER:-z,now)

# A part is a folder, compiled as one unit: most of a file's compile time goes to the headers that all share.
function(cudac_part part)
  file(GLOB sources CONFIGURE_DEPENDS ${part}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/(trace_library|main)\\.cpp$")
  add_library(cudac_${part} OBJECT ${sources})
  set_target_properties(cudac_${part} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 POSITION_INDEPENDENT_CODE ON)
  target_include_directories(cudac_${part} PRIVATE . ../include)
  target_include_directories(cudac_${part} SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})
  target_compile_definitions(cudac_${part} PRIVATE CUDAC_VERSION="${PROJECT_VERSION}")
  target_compile_options(cudac_${part} PRIVATE -fno-semantic-interposition -ffunction-sections ${sanitize})
  target_link_libraries(cudac_${part} PRIVATE nlohmann_json::nlohmann_json)
endfunction()

if(CUDAC_SANITIZE)
  set(sanitize -fsanitize=${CUDAC_SANITIZE} -fno-sanitize-recover=all -g1 -D_GLIBCXX_ASSERTIONS)
endif()

# In the order in which data flows. A part uses only those before it.
set(parts support os flags config toolkit command plan cache execute diagnostics report driver)
add_library(cudac_library STATIC)
add_library(cudac::cudac ALIAS cudac_library)
foreach(part IN LISTS parts)
  cudac_part(${part})
  target_sources(cudac_library PRIVATE $<TARGET_OBJECTS:cudac_${part}>)
endforeach()
set_target_properties(cudac_library PROPERTIES OUTPUT_NAME cudac EXPORT_NAME cudac)
target_include_directories(cudac_library PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(cudac_library PUBLIC cxx_std_20)
target_link_libraries(cudac_library PRIVATE ${CUDAC_CRYPTO} ${CUDAC_ZSTD} ${CUDAC_HIREDIS} Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(cudac_library INTERFACE ${sanitize})
target_link_options(cudac_library INTERFACE ${sanitize})

set(trace_library ${CMAKE_CURRENT_BINARY_DIR}/cudac_trace.bin)
add_custom_command(OUTPUT ${trace_library} DEPENDS cudac_trace
                   COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:cudac_trace> ${trace_library})
set_source_files_properties(os/trace.cpp PROPERTIES OBJECT_DEPENDS ${trace_library} SKIP_UNITY_BUILD_INCLUSION ON
                            COMPILE_DEFINITIONS CUDAC_TRACE_LIBRARY="${trace_library}")

cudac_part(cli)
set_source_files_properties(cli/console.cpp cli/parser.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(cudac_cli PRIVATE FMT_HEADER_ONLY)
target_link_libraries(cudac_cli PRIVATE CLI11::CLI11 spdlog::spdlog_header_only)

add_executable(cudac cli/main.cpp $<TARGET_OBJECTS:cudac_cli>)
set_target_properties(cudac PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(cudac PRIVATE .)
target_link_libraries(cudac PRIVATE cudac_library)
if(NOT CUDAC_SANITIZE)
  target_link_options(cudac PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections LINKER:--as-needed)
endif()
