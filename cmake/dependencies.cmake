# What the library links. This file is installed with it, and finds the same for the projects that use it.
# No MPI program runs here or during the build, since login nodes may forbid that.

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED)

# A cluster's PETSc module sets PETSC_DIR, and sometimes PETSC_ARCH.
if(DEFINED ENV{PETSC_DIR})
  list(PREPEND CMAKE_PREFIX_PATH "$ENV{PETSC_DIR}/$ENV{PETSC_ARCH}")
endif()
find_package(PkgConfig REQUIRED)
pkg_check_modules(PETSC REQUIRED IMPORTED_TARGET ${EQUIPART_PETSC}>=3.18)
pkg_check_modules(CAIRO REQUIRED IMPORTED_TARGET cairo)

set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 REQUIRED COMPONENTS C HL)
if(NOT HDF5_IS_PARALLEL)
  message(FATAL_ERROR "equipart needs HDF5 built with MPI, but found a serial one in ${HDF5_INCLUDE_DIRS}")
endif()

find_package(GDAL CONFIG REQUIRED) # CMake's own search can pair one GDAL's headers with another's library
pkg_check_modules(NETCDF REQUIRED IMPORTED_TARGET netcdf)
find_package(EXPAT REQUIRED)
find_package(PNG 1.6 REQUIRED)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)
