find_package(GTest CONFIG REQUIRED)
pkg_check_modules(MUPARSER REQUIRED IMPORTED_TARGET muparser)
find_program(GNU_TIME time REQUIRED)
find_program(XZ xz REQUIRED)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *.cpp)
add_executable(equipart_tests ${test_sources})
equipart_settings(equipart_tests)
assign_unity_groups(tests 4 ${test_sources})
enable_unity_build(equipart_tests ${common_headers} <gmock/gmock.h> <filesystem>)
target_compile_options(equipart_tests PRIVATE -O0 -U_FORTIFY_SOURCE) # the library does the work, so these only need to compile fast
target_include_directories(equipart_tests PRIVATE .)
target_compile_definitions(equipart_tests PRIVATE
  EQUIPART_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  EQUIPART_PROGRAM="$<TARGET_FILE:equipart_program>"
  EQUIPART_LAUNCHER="${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG}")
target_link_libraries(equipart_tests PRIVATE
  equipart_app GTest::gtest GTest::gmock PkgConfig::MUPARSER GDAL::GDAL hdf5::hdf5 nlohmann_json::nlohmann_json)
add_dependencies(equipart_tests equipart_program)

file(STRINGS ${PROJECT_SOURCE_DIR}/scripts/mpi.env environment REGEX "^[A-Z]")
list(APPEND environment OMPI_MCA_hwloc_base_binding_policy=none) # or tests that run together share the first core
if(EQUIPART_SANITIZE) # Open MPI leaks, in plug-ins that are unloaded before they can be named
  list(APPEND environment ASAN_OPTIONS=detect_leaks=0 UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1)
endif()

function(add_library_test name ranks filter)
  add_test(NAME ${name} COMMAND
    ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:equipart_tests> --gtest_filter=${filter})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment};${ARGN}" PROCESSORS ${ranks} TIMEOUT 600)
endfunction()

foreach(ranks 1 2 3)
  add_library_test(library_on_${ranks}_ranks ${ranks} "-Program*")
endforeach()
# Eight ranks cut a grid along every axis, and leave some with very few cells.
add_library_test(layouts_on_8_ranks 8 "Halo*:Stages/TransformResume.*:Grid*:Heat*:Transform.*Rank*:ResultFile*:CheckpointTest*:Raster*:Walls*:Refine.M*:Warp*:Census.M*:DirectForest.Is*")
add_library_test(library_without_avx512 1 "-Program*" GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX512F)
add_library_test(library_without_avx2 1 "-Program*" GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX2)

# These start the program themselves, so they run outside a launcher.
add_test(NAME program COMMAND equipart_tests --gtest_filter=Program*)
set_tests_properties(program PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 900)
add_test(NAME kill_trials COMMAND ${PROJECT_SOURCE_DIR}/scripts/kill-trials 3 $<TARGET_FILE:equipart_program>)
set_tests_properties(kill_trials PROPERTIES ENVIRONMENT "EQUIPART_LAUNCHER=${MPIEXEC_EXECUTABLE}" TIMEOUT 600)

if(EQUIPART_INSTALL AND NOT EQUIPART_SANITIZE)
  add_test(NAME install COMMAND ${PROJECT_SOURCE_DIR}/scripts/check-install ${PROJECT_BINARY_DIR})
  set_tests_properties(install PROPERTIES ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER}" TIMEOUT 600)
endif()
