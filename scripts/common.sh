# shellcheck shell=bash
# Shared by the scripts, which source it. Leaves the shell in the project's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Installs those of the named Debian packages that are missing.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This system has no apt-get, so I assume that it has its own forms of: $*" >&2
    return
  fi
  local package missing=()
  for package; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}"
  # One unreachable source fails the update, though the others may have all that we need.
  as_root apt-get update -qq || true
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# One job for each core, but no more than memory holds: a file with gRPC's headers needs over 1 GiB.
job_count() {
  local cores by_memory
  cores=$(nproc)
  by_memory=$(awk '/^MemAvailable:/ { print int($2 / 1500000) }' /proc/meminfo)
  echo $((by_memory < 1 ? 1 : by_memory < cores ? by_memory : cores))
}

# What the daemon and its tests build against.
# shellcheck disable=SC2034
DAEMON_PACKAGES=(libgrpc++-dev libprotobuf-dev protobuf-compiler-grpc libflatbuffers-dev
  flatbuffers-compiler libspdlog-dev libfmt-dev libcli11-dev nlohmann-json3-dev libtomlplusplus-dev
  libssl-dev catch2)

# With relative paths, checkouts in different folders share one cache.
export CCACHE_BASEDIR=$PWD

# configure FOLDER [CMAKE_ARGUMENT...]
configure() {
  cmake -S . -B "$1" -G Ninja -DCMAKE_CXX_COMPILER_LAUNCHER=ccache "${@:2}" >/dev/null
}

# build FOLDER TARGET...
build() {
  cmake --build "$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(job_count)}" --target "${@:2}"
}

# Makes build/venv, with the Python packages of the tests.
make_python_environment() {
  make_environment build/venv tests/requirements.txt
}

# make_environment FOLDER REQUIREMENTS
make_environment() {
  cmp -s "$2" "$1/requirements.txt" && return
  install_packages python3-venv
  # The system's own Python, since the first one on the path may be of any version.
  "${PYTHON:-/usr/bin/python3}" -m venv --clear "$1"
  "$1/bin/pip" install --quiet --disable-pip-version-check -r "$2"
  cp "$2" "$1/requirements.txt"
}
