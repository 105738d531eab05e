#!/usr/bin/env bash
# Runs libFuzzer on each parser for the given seconds, in the build that tests/sanitize.sh made.
# Findings are saved in build-address/fuzz/.
set -euo pipefail
cd "$(dirname "$0")/.."

cmake --build build-address --target fuzzer
run_fuzzer() {
  mkdir -p "build-address/fuzz/$2"
  DELTABOLD_PARSER=$2 build-address/tests/fuzzer -max_total_time="$1" -timeout=10 -max_len=3000 -verbosity=0 \
    -print_final_stats=1 -artifact_prefix="build-address/fuzz/$2-" "build-address/fuzz/$2" "tests/pipeline/seeds/$2"
}
export -f run_fuzzer
find tests/pipeline/seeds -mindepth 1 -maxdepth 1 -printf '%f\n' | xargs -P "$(nproc)" -n 1 bash -c 'run_fuzzer "$@"' - "${1:-600}"
