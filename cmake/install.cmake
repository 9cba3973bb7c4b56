# What `cmake --install` and CPack deliver.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/cudac)
install(TARGETS cudac cudac_library EXPORT cudacTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/cudac TYPE INCLUDE)
install(EXPORT cudacTargets NAMESPACE cudac:: DESTINATION ${package_dir})
# Every later release keeps the API.
write_basic_package_version_file(cudacConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/cudacConfig.cmake cmake/linked_libraries.cmake ${PROJECT_BINARY_DIR}/cudacConfigVersion.cmake
        DESTINATION ${package_dir})

install(FILES docs/report.schema.json DESTINATION ${CMAKE_INSTALL_DATADIR}/cudac)
install(DIRECTORY kernels DESTINATION ${CMAKE_INSTALL_DATADIR}/cudac USE_SOURCE_PERMISSIONS)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)
if(TARGET cudac_manual)
  set(made ${PROJECT_BINARY_DIR}/src)
  install(FILES ${made}/cudac.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${made}/cudac.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME cudac)
  # Debian's zsh looks in the one under /usr, and in the other under /usr/local.
  install(FILES ${made}/_cudac DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
  install(FILES ${made}/_cudac DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
  install(FILES ${made}/cudac.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
endif()

if(WIN32)
  set(CPACK_GENERATOR ZIP)
else()
  set(CPACK_GENERATOR TGZ DEB)
endif()
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_VENDOR cudac)
set(CPACK_PACKAGE_CONTACT "The cudac project" CACHE STRING "The maintainer that the .deb names")
set(CPACK_PACKAGE_DESCRIPTION "Builds CUDA code faster than nvcc, with the result that nvcc would have made.")
set(CPACK_PACKAGE_FILE_NAME cudac-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# For a shared cache over HTTP, and for linking against libcudac.a.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libcurl4 | libcurl4t64")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libssl-dev, libzstd-dev, libhiredis-dev")
include(CPack)
