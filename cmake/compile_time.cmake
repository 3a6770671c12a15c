# Most of a file's compile time goes to the headers and templates that it shares with the rest of its module, so files
# are compiled in groups. File-local names must therefore be distinct within a directory.

# For code that only connects the library's calls. It halves the compile time of -O3.
set(low_optimization $<$<NOT:$<CONFIG:Debug>>:-O1>)

# Assigns the sources to unity groups of at most `max_group_size` files of one directory, evenly sized. A group's name
# starts with `prefix`.
function(assign_unity_groups prefix max_group_size)
  list(TRANSFORM ARGN REPLACE "/[^/]+$" "" OUTPUT_VARIABLE directories)
  list(REMOVE_DUPLICATES directories)
  foreach(directory ${directories})
    set(sources "")
    foreach(source ${ARGN})
      cmake_path(GET source PARENT_PATH parent)
      if(parent STREQUAL directory)
        list(APPEND sources ${source})
      endif()
    endforeach()
    list(LENGTH sources source_count)
    math(EXPR group_count "(${source_count} + ${max_group_size} - 1) / ${max_group_size}")
    cmake_path(GET directory FILENAME name)
    set(index 0)
    foreach(source ${sources})
      math(EXPR group "${index} * ${group_count} / ${source_count}")
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${prefix}_${name}_${group})
      math(EXPR index "${index} + 1")
    endforeach()
  endforeach()
endfunction()

# Compiles the target by its sources' unity groups, and precompiles the headers that follow it.
function(enable_unity_build target)
  if(NOT EQUIPART_UNITY)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  if(ARGN)
    target_precompile_headers(${target} PRIVATE ${ARGN})
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    target_compile_options(${target} PRIVATE
      -Wno-subobject-linkage # it takes a source file of a group for a header
      --param=ggc-min-heapsize=700000) # in kB; collecting from the default of 128 MB takes a twentieth of the time
  endif()
endfunction()

set(common_headers <fmt/ranges.h> <algorithm> <bit> <cmath> <functional> <memory> <numbers> <numeric> <optional> <ranges>
  ${PROJECT_SOURCE_DIR}/include/equipart/space/grid.hpp)
