# Answers the project's find_package calls from python3's PyTorch and pyarrow wheels, and from the
# bundle that scripts/gpu-node makes. JPEG, PNG and the CUDA toolkit are the system's.
set(bundle ${PROJECT_SOURCE_DIR}/bundle)
if(NOT EXISTS ${bundle}/include)
  message(FATAL_ERROR "${bundle} is missing. `scripts/gpu-node bundle` makes it, on a machine with a network")
endif()

function(find_wheel name)
  execute_process(
    COMMAND python3 -c "import importlib.util as u; print(u.find_spec('${name}').submodule_search_locations[0])"
    OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${name}_wheel ${folder} PARENT_SCOPE)
endfunction()
find_wheel(torch)
find_wheel(pyarrow)
find_wheel(nvidia.nccl)
list(PREPEND CMAKE_PREFIX_PATH ${bundle} ${torch_wheel})
set(CMAKE_INSTALL_RPATH ${bundle}/lib)  # CMake leaves out folders within the checkout
set(NCCL_INCLUDE_DIR ${nvidia.nccl_wheel}/include CACHE PATH "")
set(NCCL_LIBRARY ${nvidia.nccl_wheel}/lib/libnccl.so.2 CACHE FILEPATH "")

# provide(package target [INCLUDES folder] [DEFINES name...] [LINKS library...])
function(provide package target)
  cmake_parse_arguments(ARG "" "INCLUDES" "DEFINES;LINKS" ${ARGN})
  add_library(${target} INTERFACE IMPORTED GLOBAL)
  target_include_directories(${target} INTERFACE ${ARG_INCLUDES})
  target_compile_definitions(${target} INTERFACE ${ARG_DEFINES})
  target_link_libraries(${target} INTERFACE ${ARG_LINKS})
  file(WRITE ${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/${package}Config.cmake "")
  file(WRITE ${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/${package}ConfigVersion.cmake
       "set(PACKAGE_VERSION_COMPATIBLE TRUE)")
endfunction()

# The wheel brings fmt's headers, and the system's fmt and spdlog are of other versions. So that only
# one is ever seen, everything takes the wheel's, and spdlog is compiled from its headers.
file(COPY ${torch_wheel}/include/fmt DESTINATION ${PROJECT_BINARY_DIR}/fmt)
provide(fmt fmt::fmt INCLUDES ${PROJECT_BINARY_DIR}/fmt DEFINES FMT_HEADER_ONLY)
provide(spdlog spdlog::spdlog INCLUDES ${bundle}/include DEFINES SPDLOG_FMT_EXTERNAL LINKS fmt::fmt)

file(GLOB arrow ${pyarrow_wheel}/libarrow.so.*)
file(GLOB parquet ${pyarrow_wheel}/libparquet.so.*)
provide(Arrow Arrow::arrow_shared INCLUDES ${pyarrow_wheel}/include LINKS ${arrow})
provide(Parquet Parquet::parquet_shared LINKS ${parquet} Arrow::arrow_shared)
provide(CLI11 CLI11::CLI11 INCLUDES ${bundle}/include)
