#!/usr/bin/env bash
# Installs what is missing, builds deltabold and runs its demo in the given directory, or in demo/.
set -euo pipefail
output_directory=$(realpath -m -- "${1:-$(dirname "$0")/../demo}")
cd "$(dirname "$0")/.."
source pipeline/setup.sh

build_target release deltabold
build/deltabold demo "$output_directory"
