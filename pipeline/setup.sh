#!/usr/bin/env bash
# Sourced by the scripts that build, from the root of the checkout.

build_packages=(
  g++ cmake ninja-build pkg-config libboost-math-dev libcli11-dev libcsv-dev libeigen3-dev libhwy-dev
  libisal-dev libkainjow-mustache-dev libpng-dev libmatio-dev libnifti2-dev libopenblas-pthread-dev libspdlog-dev
  libtbb-dev libutf8proc-dev libxxhash-dev libyaml-cpp-dev nlohmann-json3-dev tao-pegtl-dev zlib1g-dev
)
# shellcheck disable=SC2034
test_packages=(libgtest-dev libgmock-dev octave tcl chromium chromium-driver python3-selenium fonts-liberation)

# Installs those of the Debian packages that are missing.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian. Install your system's equivalents of: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends "${missing[@]}"
}

# build_target PRESET TARGET [CMAKE_ARGUMENT...]: configures a preset of CMakePresets.json and builds one target.
build_target() {
  install_packages "${build_packages[@]}"
  cmake --preset "$1" "${@:3}"
  cmake --build --preset "$1" --target "$2" --parallel "$(nproc)"
}
