# The installed tree can be moved. Libraries outside the system's folders, such as a cluster's PETSc, are found where
# they were at the build.

include(CMakePackageConfigHelpers)

file(RELATIVE_PATH libraries_from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/equipart)
set_target_properties(equipart_program PROPERTIES
  INSTALL_RPATH $ORIGIN/${libraries_from_program} INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS equipart_program)
install(DIRECTORY input jobscripts examples DESTINATION ${CMAKE_INSTALL_DATADIR}/equipart USE_SOURCE_PERMISSIONS)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md CHANGELOG.md CITATION.cff TYPE DOC)

install(TARGETS equipart equipart_solvers EXPORT equipart
  DESTINATION ${private_libdir} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/equipart TYPE INCLUDE)

set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/equipart)
configure_file(cmake/equipart-config.cmake.in equipart-config.cmake @ONLY)
write_basic_package_version_file(equipart-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT equipart NAMESPACE equipart:: FILE targets.cmake DESTINATION ${config_dir})
install(FILES cmake/dependencies.cmake ${PROJECT_BINARY_DIR}/equipart-config.cmake
  ${PROJECT_BINARY_DIR}/equipart-config-version.cmake DESTINATION ${config_dir})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PACKAGE_CONTACT "The equipart developers")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Spreads a limited resource over a grid or a network so that the expected loss\nis least, on any number of MPI ranks.")
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "mpi-default-bin, fonts-dejavu-core") # which linking does not show
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS # to build against the library
    "cmake, pkg-config, libpetsc-real-dev, libhdf5-openmpi-dev, libgdal-dev, libnetcdf-dev, libcairo2-dev, libexpat1-dev, libpng-dev, libfmt-dev")
  include(CPack)
endif()
