find_package(doctest REQUIRED)
include(doctest)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(disttrain_tests ${sources})
add_dependencies(disttrain_tests disttrain)
target_link_libraries(disttrain_tests PRIVATE disttrain_bench disttrain_models disttrain_datasets disttrain_export
                                              doctest::doctest torch Parquet::parquet_shared JPEG::JPEG PNG::PNG)
target_compile_definitions(disttrain_tests PRIVATE
  DISTTRAIN_EXECUTABLE="$<TARGET_FILE:disttrain>" DISTTRAIN_SOURCE="${PROJECT_SOURCE_DIR}"
  DOCTEST_CONFIG_SUPER_FAST_ASSERTS DOCTEST_CONFIG_TREAT_CHAR_STAR_AS_STRING)
# Optimising the tests would take longer than running them.
target_compile_options(disttrain_tests PRIVATE -O0)
doctest_discover_tests(disttrain_tests PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED:")
