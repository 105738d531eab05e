#!/usr/bin/env bash
# Runs the tests under AddressSanitizer and UBSan, or with "thread" under ThreadSanitizer.
# Further arguments go to ctest.
set -euo pipefail
cd "$(dirname "$0")/.."
source pipeline/setup.sh

preset=${1:-address}
install_packages clang libclang-rt-dev "${test_packages[@]}"
build_target "$preset" all
ctest --preset "$preset" --parallel "$(nproc)" "${@:2}"
