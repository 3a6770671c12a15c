# Targets for libFuzzer, which scripts/fuzz builds and runs. They compile only the parsers, and the linker drops the
# functions in those files that call anything else.

set(sources
  runtime/buffer runtime/comm runtime/petsc runtime/session numerics/calculus numerics/formula numerics/parser
  numerics/program space/graph space/measure model/model network/attributes network/general_model io/dates io/graph_builder
  io/graph_markup io/graph_matpower io/graph_matrices io/graph_tables io/graph_writers io/html_entities io/raster io/table io/table_rows io/text_fields
  io/text_matrix)
list(TRANSFORM sources REPLACE ".+" ${PROJECT_SOURCE_DIR}/src/\\0.cpp)

add_library(fuzzed STATIC ${sources})
equipart_settings(fuzzed)
set_target_properties(fuzzed PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_compile_options(fuzzed PRIVATE -fsanitize=fuzzer-no-link -ffunction-sections -fdata-sections)
target_include_directories(fuzzed PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(fuzzed PUBLIC PkgConfig::PETSC MPI::MPI_CXX fmt::fmt PRIVATE GDAL::GDAL EXPAT::EXPAT)

add_library(fuzz_harness OBJECT harness.cpp)
equipart_settings(fuzz_harness)
target_link_libraries(fuzz_harness PUBLIC fuzzed)

foreach(name constraint formula graph matrix table)
  add_executable(fuzz_${name} ${name}.cpp)
  equipart_settings(fuzz_${name})
  set_target_properties(fuzz_${name} PROPERTIES LINKER_TYPE LLD)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer LINKER:--gc-sections)
  target_link_libraries(fuzz_${name} PRIVATE fuzz_harness)
endforeach()
