# The solvers are a shared library, built for the baseline and again for each level of x86-64. The loader of glibc 2.33
# and later takes the best one under glibc-hwcaps/ that the processor can run, so one build serves every node.

set(private_libdir ${CMAKE_INSTALL_LIBDIR}/equipart)

# These have no loop that gains from wider instructions, so one compilation serves all levels.
set(portable_sources
  allocation/bracket allocation/dual_bound allocation/loss_scaling allocation/multipliers allocation/probes
  allocation/site_terms allocation/thinning
  assessment/misspecification assessment/shells assessment/unbounded
  cartogram/*
  diffusion/cell_graph diffusion/recent_solutions diffusion/snapshots
  dynamics/forecast dynamics/mask_walls dynamics/time_mesh
  estimation/bandwidth estimation/cross_validation estimation/dirichlet estimation/online_*
  estimation/particle_model estimation/rounding
  facility/descent facility/pyramid facility/region facility/relocation facility/seeds facility/surface
  forest/annealed forest/direct forest/division forest/greedy forest/lattice forest/polish forest/statistics
  learning/change_of_basis learning/classify learning/fit learning/learner learning/path learning/principal_axes
  learning/row_space learning/samples
  model/*
  network/attributes network/budgets network/core network/edge_models network/general* network/generators
  network/path_refinement network/path_weights network/sparse network/start network/transfers network/unknowns
  numerics/anneal numerics/calculus numerics/cholesky numerics/enclosure numerics/feature_scan numerics/logarithms
  numerics/pair_system numerics/parser numerics/regression
  runtime/*
  space/graph space/grid space/halo space/measure space/partition space/shape space/site_program
  transform/flatness transform/warp_shapes)
list(TRANSFORM portable_sources REPLACE ".+" ${PROJECT_SOURCE_DIR}/src/\\0.cpp)
file(GLOB portable_sources CONFIGURE_DEPENDS ${portable_sources})
list(REMOVE_ITEM solver_sources ${portable_sources})

# Without fused multiply-adds, a cost is the same wherever it is computed, and a seed gives one forest. CMake compiles a
# file with options of its own outside the unity groups, so the forest is a target.
file(GLOB forest_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/forest/*.cpp)
list(REMOVE_ITEM forest_sources ${portable_sources})

# An edit recompiles its group for each level, which limits the size of a group.
assign_unity_groups(portable 16 ${portable_sources})
assign_unity_groups(level 7 ${solver_sources})
set(template_heavy_sources ${solver_sources})
list(FILTER template_heavy_sources INCLUDE REGEX "/src/transform/[^/]+$")
assign_unity_groups(level 4 ${template_heavy_sources})
list(REMOVE_ITEM solver_sources ${forest_sources})

function(configure_solver_target target)
  equipart_settings(${target})
  target_compile_features(${target} PUBLIC cxx_std_23)
  target_compile_options(${target} PRIVATE -fno-semantic-interposition ${ARGN})
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${target} PUBLIC PkgConfig::PETSC MPI::MPI_CXX fmt::fmt)
endfunction()

add_library(equipart_portable OBJECT ${portable_sources})
configure_solver_target(equipart_portable -ffp-contract=off)
target_compile_definitions(equipart_portable PRIVATE EQUIPART_LEVEL_INDEPENDENT)
enable_unity_build(equipart_portable ${common_headers})

function(add_solvers target directory)
  add_library(${target}_forest OBJECT ${forest_sources})
  configure_solver_target(${target}_forest ${ARGN} -ffp-contract=off)
  enable_unity_build(${target}_forest)

  # The linker keeps the first copy of an inline function, so the level's own objects come first.
  add_library(${target} SHARED ${solver_sources} $<TARGET_OBJECTS:${target}_forest> $<TARGET_OBJECTS:equipart_portable>)
  configure_solver_target(${target} ${ARGN})
  enable_unity_build(${target} ${common_headers})
  # Each build must call its own copy of an inline function.
  target_link_options(${target} PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:-Bsymbolic-functions>)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME equipart_solvers LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${directory} INSTALL_RPATH_USE_LINK_PATH ON)
endfunction()

add_solvers(equipart_solvers lib)
add_custom_target(equipart_solver_levels)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  foreach(level ${EQUIPART_LEVELS})
    add_solvers(equipart_solvers_${level} lib/glibc-hwcaps/x86-64-${level} -march=x86-64-${level} -mprefer-vector-width=512)
    set_target_properties(equipart_solvers_${level} equipart_solvers_${level}_forest PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    add_dependencies(equipart_solver_levels equipart_solvers_${level})
    if(EQUIPART_INSTALL)
      install(TARGETS equipart_solvers_${level} DESTINATION ${private_libdir}/glibc-hwcaps/x86-64-${level})
    endif()
  endforeach()
endif()
