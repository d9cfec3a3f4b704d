# Everything that building and testing need. scripts/build makes this environment by itself.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - libtorch=2.13.*=cpu_mkl*
  - gxx_linux-64=14
  - cmake>=3.25
  - ninja
  - ccache
  - cli11=2
  - doctest=2
  - fmt=12
  - giflib=5
  - libarchive=3
  - libarrow>=21
  - libparquet>=21
  - libcrc32c=1
  - libcurl=8
  - libjpeg-turbo=3
  - libonnx=1
  - libpng=1.6
  - libutf8proc=2
  - nlohmann_json=3.12
  - openssl=3
  - spdlog=1.17
  - xxhash=0.8
  - yaml-cpp=0.8
