#!/usr/bin/env bash
# check.sh program|library|version|tarball|deb BUILD_DIRECTORY: installs or packages a finished build, and uses the result.
set -euxo pipefail
source_directory=$(realpath "$(dirname "$0")/../..")
build_directory=$(realpath "$2")
temporary_directory=$(mktemp -d)
trap 'rm -rf "$temporary_directory"' EXIT
cd "$temporary_directory"

# Installs a component, and then moves it to ./prefix.
install_and_move() {
  cmake --install "$build_directory" --prefix "$temporary_directory/first" --component "$1" >/dev/null
  mv first prefix
}

# Simulates and analyses a small study with the program installed under the prefix $1.
run_study() {
  printf 'output: bids\ntask: {name: bandit, runs: 1}\nagents: {controls: {count: 3, type: q_learning}}\n' >simulation.yaml
  "$1/bin/deltabold" simulate simulation.yaml
  printf 'dataset: {bids: bids}\noutput: out\nmodels: {q: {type: q_learning}}\n' >study.yaml
  "$1/bin/deltabold" run study.yaml
  [[ $(wc -l <out/models/q/parameters.tsv) == 4 && -s out/report.html ]]
}

get_completions() {
  COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
  _deltabold "$1" "${!#}"
  echo "${COMPREPLY[*]}"
}

# Prints whether find_package accepts the installation in ./prefix for the requested version $1.
check_version_request() {
  if cmake -S "$source_directory/tests/install/version" -B request -DCMAKE_PREFIX_PATH="$PWD/prefix" \
    -DREQUESTED_VERSION="$1" >&2; then echo accepted; else echo rejected; fi
}

case $1 in
program)
  install_and_move program
  run_study prefix
  grep -F -- '\-\-dry\-run' prefix/share/man/man1/deltabold.1
  # shellcheck source=cmake/install/completion.bash
  source prefix/share/bash-completion/completions/deltabold
  [[ $(get_completions prefix/bin/deltabold fir) == first-level ]]
  [[ $(get_completions prefix/bin/deltabold submit --dry) == --dry-run ]]
  ;;
library)
  install_and_move development
  cmake -S "$source_directory/examples/own_model" -B example -DCMAKE_PREFIX_PATH="$temporary_directory/prefix"
  cmake --build example
  [[ $(example/own_model | cut -d' ' -f1,2) == $'win_stay 0.9\nlose_shift 0.6' ]]
  ;;
version)
  install_and_move development
  IFS=. read -r major minor patch < <(sed -n 's/^CMAKE_PROJECT_VERSION:STATIC=//p' "$build_directory/CMakeCache.txt")
  [[ $(check_version_request "$major.$minor") == accepted ]]
  [[ $(check_version_request "$major.$minor.$patch") == accepted ]]
  [[ $(check_version_request "$major.$minor.$((patch + 1))") == rejected ]]
  [[ $(check_version_request "$major.$((minor + 1))") == rejected ]]
  [[ $(check_version_request 0.1) == rejected ]]
  ;;
tarball)
  cpack --config "$build_directory/CPackConfig.cmake" -G TGZ -B "$temporary_directory/packages"
  mkdir prefix
  tar --extract --file packages/*.tar.gz --strip-components 1 --directory prefix
  run_study prefix
  # Nothing but the C library may come from the system.
  [[ $(ldd prefix/bin/deltabold | grep -cvE "$temporary_directory|ld-linux|linux-vdso|lib(c|m|mvec|resolv)\.so") == 0 ]]
  ;;
deb)
  command -v dpkg-shlibdeps || exit 77
  cpack --config "$build_directory/CPackConfig.cmake" -G DEB -B "$temporary_directory/packages"
  [[ $(dpkg-deb --field packages/*.deb Depends) == *libopenblas*libtbb* ]]
  dpkg-deb --extract packages/*.deb root
  run_study root/usr
  ;;
*) exit 2 ;;
esac
