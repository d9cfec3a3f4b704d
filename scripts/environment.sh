# shellcheck shell=bash
# Sourced by the other scripts: finds the checkout and makes conda environments on demand.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${DISTTRAIN_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/disttrain}
preset=${DISTTRAIN_PRESET:-release}
build=build-$preset
# shellcheck disable=SC2034 # the other scripts read it
[[ $preset != release ]] || build=build

find_package_manager() {
  type -P micromamba || type -P mamba || type -P conda || {
    echo "error: disttrain needs micromamba, mamba or conda on PATH. This line installs one:" >&2
    echo "  bash <(curl -L https://micro.mamba.pm/install.sh)" >&2
    return 1
  }
}

# Prints the folder of the environment that file $1 describes, making it if it is not there.
environment_for() {
  local file=$root/$1 prefix manager
  prefix=$cache/environments/$(sha256sum <"$file" | cut -c1-12)
  if [[ $prefix == *[[:space:]]* ]]; then
    echo "error: conda's compiler cannot live under \"$cache\"." >&2
    echo "Set DISTTRAIN_CACHE to a folder with no space in its path." >&2
    return 1
  fi
  if [[ ! -e $prefix/.complete ]]; then
    manager=$(find_package_manager) || return 1
    mkdir -p "$cache/environments"
    (
      flock 9
      [[ -e $prefix/.complete ]] && exit
      echo "Making the environment of $1 in $prefix" >&2
      rm -rf "$prefix" # what an interrupted attempt left
      "$manager" env create --yes --quiet --prefix "$prefix" --file "$file" >&2 &&
        touch "$prefix/.complete"
    ) 9>"$prefix.lock" || return 1
  fi
  echo "$prefix"
}

# Sets $toolchain, and puts its compiler and tools first.
use_toolchain() {
  if [[ $preset == wheel ]]; then # the system's own: see scripts/gpu-node
    toolchain=$root/bundle
    return
  fi
  if [[ $preset == cuda ]]; then
    # Without the override, conda refuses CUDA's packages on a machine with no driver.
    toolchain=$(CONDA_OVERRIDE_CUDA=13.0 environment_for environment-cuda.yml) || exit 1
    export CUDACXX=$toolchain/bin/nvcc CUDAHOSTCXX=$toolchain/bin/x86_64-conda-linux-gnu-g++
  else
    toolchain=$(environment_for environment.yml) || exit 1
  fi
  export PATH=$toolchain/bin:$PATH
  export CXX=$toolchain/bin/x86_64-conda-linux-gnu-g++
  export CCACHE_DIR=${CCACHE_DIR:-$cache/ccache} CCACHE_BASEDIR=$root
  # Flags of another active environment would point into its libraries.
  unset CXXFLAGS CPPFLAGS LDFLAGS CMAKE_PREFIX_PATH
}
