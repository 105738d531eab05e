#!/usr/bin/env bash
# Installs what is missing, builds everything and runs the tests. Arguments go to CMake.
set -euo pipefail
cd "$(dirname "$0")/.."
source pipeline/setup.sh

install_packages "${test_packages[@]}"
install_packages dpkg-dev file munge slurm-client slurmctld slurmd  # for the packages and for submit
command -v npm >/dev/null || install_packages npm  # for the report's viewer
build_target release all -DDELTABOLD_TESTS=ON "$@"
ctest --preset development --parallel "$(nproc)"
