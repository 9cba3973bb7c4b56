add_executable(build_module build_module.cpp)
target_link_libraries(build_module PRIVATE cudac::cudac)
