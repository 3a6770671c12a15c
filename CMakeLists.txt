cmake_minimum_required(VERSION 4.4)
project(equipart VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Optimal allocation of resources, and density-equalising maps")

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "equipart needs GCC 16 or later, but ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}. "
    "Set CC and CXX to a later one, or use environment.yml.")
endif()

option(EQUIPART_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(EQUIPART_INSTALL "Make rules to install and to package" ${PROJECT_IS_TOP_LEVEL})
option(EQUIPART_SANITIZE "Check memory and undefined behaviour at run time, with ASan and UBSan" OFF)
option(EQUIPART_UNITY "Compile files in groups, with precompiled headers" ON)
option(EQUIPART_WERROR "Treat compiler warnings as errors" OFF)
set(EQUIPART_LEVELS "v3;v4" CACHE STRING "Levels of x86-64 to build the solvers for: v3 is AVX2, v4 is AVX-512")
set(EQUIPART_PETSC PETSc CACHE STRING "PETSc's name in pkg-config. Debian calls the one with 64-bit indices PETSc64")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_LINK_DEPENDS_NO_SHARED ON) # a change in a solver does not relink the programs
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
find_package(tomlplusplus REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)

if(EQUIPART_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-omit-frame-pointer)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

function(equipart_settings target)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(${target} PRIVATE EQUIPART_VERSION="${PROJECT_VERSION}")
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wshadow $<$<BOOL:${EQUIPART_WERROR}>:-Werror>
    -Wno-psabi # packs never cross a call between instruction sets
    -fopenmp-simd -fno-math-errno -fno-trapping-math -ffp-contract=fast)
endfunction()

file(GLOB_RECURSE solver_sources CONFIGURE_DEPENDS src/*.cpp)
file(GLOB io_sources CONFIGURE_DEPENDS src/io/*.cpp)
file(GLOB_RECURSE app_sources CONFIGURE_DEPENDS src/app/*.cpp)
file(GLOB driver_sources CONFIGURE_DEPENDS drivers/*.cpp)
list(REMOVE_ITEM solver_sources ${io_sources} ${app_sources})

include(cmake/compile_time.cmake)
include(cmake/levels.cmake)

add_library(equipart STATIC ${io_sources})
add_library(equipart::equipart ALIAS equipart)
equipart_settings(equipart)
assign_unity_groups(io 12 ${io_sources})
enable_unity_build(equipart ${common_headers} <filesystem>)
target_link_libraries(equipart PUBLIC equipart_solvers PRIVATE hdf5::hdf5_hl hdf5::hdf5 GDAL::GDAL PkgConfig::NETCDF PkgConfig::CAIRO PNG::PNG EXPAT::EXPAT
  Threads::Threads $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
add_dependencies(equipart equipart_solver_levels)

add_library(equipart_app STATIC ${app_sources})
equipart_settings(equipart_app)
assign_unity_groups(app 14 ${app_sources})
enable_unity_build(equipart_app ${common_headers} <chrono> <filesystem> <map> <variant>)
target_compile_options(equipart_app PRIVATE ${low_optimization})
target_link_libraries(equipart_app
  PUBLIC equipart
  PRIVATE tomlplusplus::tomlplusplus CLI11::CLI11 nlohmann_json::nlohmann_json PkgConfig::UTF8PROC)

add_executable(equipart_program ${driver_sources})
equipart_settings(equipart_program)
assign_unity_groups(drivers 20 ${driver_sources})
enable_unity_build(equipart_program)
target_compile_options(equipart_program PRIVATE ${low_optimization})
set_target_properties(equipart_program PROPERTIES OUTPUT_NAME equipart BUILD_RPATH $ORIGIN/lib)
target_link_libraries(equipart_program PRIVATE equipart_app)

if(EQUIPART_INSTALL)
  include(cmake/install.cmake)
elseif(NOT PROJECT_IS_TOP_LEVEL)
  set_target_properties(equipart_app equipart_program PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

if(EQUIPART_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(fuzz EXCLUDE_FROM_ALL)
  add_executable(equipart_example EXCLUDE_FROM_ALL examples/library/main.cpp) # so that it is linted
  target_link_libraries(equipart_example PRIVATE equipart)
  add_library(count_messages MODULE benchmarks/count_messages.cpp)
  equipart_settings(count_messages)
  target_link_libraries(count_messages PRIVATE MPI::MPI_CXX)
endif()
