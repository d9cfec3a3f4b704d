# The conda package. scripts/package builds it with rattler-build.
context:
  version: 0.1.0
  repository: ${{ env.get("DISTTRAIN_GIT_URL", default="") }}

package:
  name: disttrain
  version: ${{ version }}

source:
  - if: repository == ""
    then:
      path: ../..
    else:
      git: ${{ repository }}

build:
  script:
    - cmake -S . -B build-package -G Ninja $CMAKE_ARGS -DDISTTRAIN_TESTS=OFF
    - cmake --build build-package --parallel "$CPU_COUNT"
    - cmake --install build-package

requirements:
  build:
    - gxx_linux-64 14.*
    - sysroot_linux-64 2.28.*
    - cmake >=3.25
    - ninja
  host:
    - libtorch 2.13.* cpu_mkl*
    - onednn
    - llvm-openmp
    - cli11 2.*
    - fmt 12.*
    - giflib 5.*
    - libarchive 3.*
    - libarrow >=21
    - libparquet >=21
    - libcrc32c 1.*
    - libcurl 8.*
    - libjpeg-turbo 3.*
    - libonnx 1.*
    - libpng 1.6.*
    - libprotobuf
    - libabseil
    - libutf8proc 2.*
    - nlohmann_json 3.12.*
    - openssl 3.*
    - spdlog 1.17.*
    - xxhash 0.8.*
    - yaml-cpp 0.8.*
    - zlib
  run:
    - libtorch * cpu_mkl*

tests:
  - script:
      - test "$(disttrain --version)" = "disttrain ${{ version }}"
      - test -s "$PREFIX/share/disttrain/disttrain.schema.json"
      - DISTTRAIN_CACHE=$PWD/cache disttrain train "$PREFIX/share/disttrain/configs/quickstart.json"

about:
  summary: Trains a model from a JSON config, on one machine or many
  license: Apache-2.0
  license_file: LICENSE
