cmake_minimum_required(VERSION 3.25)
project(disttrain VERSION 0.1.0 LANGUAGES CXX)

option(DISTTRAIN_TESTS "Build the tests" ON)
option(DISTTRAIN_DOWNLOAD "Download known data sets (needs libcurl, libarchive and OpenSSL)" ON)
option(DISTTRAIN_YAML "Read AutoDist's resource files (needs yaml-cpp)" ON)
option(DISTTRAIN_WERROR "Treat warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(Arrow REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt 10 REQUIRED)
find_package(GIF REQUIRED)
find_package(JPEG REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(OpenMP REQUIRED)
find_package(Parquet REQUIRED)
find_package(PNG REQUIRED)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)
find_package(Torch 2.10 REQUIRED)
find_package(utf8proc REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)

# Without errno and traps, loops with square roots and comparisons vectorise. No result changes.
add_compile_options(-Wall -Wextra -fno-math-errno -fno-trapping-math
                    $<$<BOOL:${DISTTRAIN_WERROR}>:-Werror>)
# At -O3 these see faults on paths through the standard library that cannot be taken.
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-Wno-array-bounds;-Wno-stringop-overflow>")

# disttrain_module(folder [USES module...] [LINKS library...]): the folder's sources as a target.
function(disttrain_module folder)
  cmake_parse_arguments(ARG "" "" "USES;LINKS" ${ARGN})
  cmake_path(GET folder FILENAME name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cpp)
  list(TRANSFORM ARG_USES PREPEND disttrain_)
  add_library(disttrain_${name} STATIC ${sources})
  target_link_libraries(disttrain_${name} PUBLIC ${ARG_USES} PRIVATE ${ARG_LINKS})
endfunction()

# A module uses only those above it.
disttrain_module(lib/core LINKS spdlog::spdlog ${XXHASH_LIBRARY})
disttrain_module(lib/config USES core)
disttrain_module(lib/graph USES core)
disttrain_module(lib/plan USES config graph)
disttrain_module(lib/comm USES core LINKS torch)
disttrain_module(lib/optim USES config)
disttrain_module(lib/image USES core LINKS GIF::GIF JPEG::JPEG PNG::PNG)
disttrain_module(lib/data USES config graph image)
disttrain_module(lib/table USES data LINKS Parquet::parquet_shared utf8proc::utf8proc)
disttrain_module(lib/features USES table LINKS utf8proc::utf8proc)
disttrain_module(lib/ops USES comm data LINKS torch)
disttrain_module(lib/checkpoint USES core)
disttrain_module(lib/store USES checkpoint comm optim plan)
disttrain_module(lib/ps USES store)
disttrain_module(lib/engine USES ops ps)
disttrain_module(lib/report USES core)
disttrain_module(lib/train USES engine report)
disttrain_module(lib/launch USES train)
disttrain_module(lib/bench USES launch)
disttrain_module(models USES train)
disttrain_module(datasets USES features report)

if(DISTTRAIN_YAML)
  find_package(yaml-cpp 0.8 REQUIRED)
  target_link_libraries(disttrain_launch PRIVATE yaml-cpp::yaml-cpp)
  target_compile_definitions(disttrain_launch PUBLIC DISTTRAIN_YAML)
endif()
if(DISTTRAIN_DOWNLOAD)
  find_package(CURL 7.85 REQUIRED)
  find_package(LibArchive REQUIRED)
  find_package(OpenSSL REQUIRED)
  target_link_libraries(disttrain_datasets PRIVATE CURL::libcurl LibArchive::LibArchive
                                                   OpenSSL::Crypto)
  target_compile_definitions(disttrain_datasets PUBLIC DISTTRAIN_DOWNLOAD)
endif()

target_include_directories(disttrain_core PUBLIC lib .)
target_include_directories(disttrain_core SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(disttrain_core PUBLIC fmt::fmt nlohmann_json::nlohmann_json
                                            OpenMP::OpenMP_CXX Threads::Threads)
target_compile_definitions(disttrain_launch PUBLIC DISTTRAIN_VERSION="${PROJECT_VERSION}")
target_compile_definitions(disttrain_comm PRIVATE USE_DISTRIBUTED USE_C10D_GLOO)
set_source_files_properties(lib/comm/gloo_backend.cpp PROPERTIES
  INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/lib/comm/gloo_declarations)

file(GLOB commands CONFIGURE_DEPENDS cmd/*.cpp)
add_executable(disttrain ${commands})
target_link_libraries(disttrain PRIVATE disttrain_bench disttrain_models disttrain_datasets
                                        CLI11::CLI11)


if(DISTTRAIN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
