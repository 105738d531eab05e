#!/usr/bin/env bash
# The report's time, size and loading time, for the demo and for 500 simulated participants, with screenshots.
#   tests/bench/report.sh OUTPUT_DIRECTORY [demo|large]
set -euo pipefail
source_directory=$(cd "$(dirname "$0")/../.." && pwd)
deltabold=${DELTABOLD:-$source_directory/build/deltabold}
output_directory=${1:?expected an output directory as the first argument}

make_demo() { "$deltabold" demo "$1" --quiet; }

make_large() {
  mkdir -p "$1"
  cat >"$1/simulation.yaml" <<'YAML'
output: bids
task: {name: bandit, runs: 1}
agents:
  control: {count: 250, type: counterfactual_q, parameters: {alpha: 'beta(6, 6)', beta: 5}}
  patient: {count: 250, type: counterfactual_q, parameters: {alpha: 'beta(4, 8)', beta: 5}}
bold:
  voxel_mm: 10
  responses: {striatum: {onset: outcome_onset, value: reward * true_alpha, radius: 12}}
YAML
  cat >"$1/study.yaml" <<'YAML'
dataset: {bids: bids, preprocessed: bids/derivatives/fmriprep}
output: results
trials: {reward_chosen: reward, reward_unchosen: foregone}
models:
  q: {type: counterfactual_q}
  slow: {type: counterfactual_q, parameters: {alpha_unchosen: 0}}
behaviour: {stay: {mean: choice == previous(choice), by: [previous(reward), previous(foregone)]}}
designs:
  d: {events: {outcome: {onset: outcome_onset, modulators: {R: reward, Q: q.q_chosen}, standardise: false}}}
group: {permutations: 500, tests: {groups: {effect: d.R, between: {group: [patient, control]}}}}
rois: {striatum: {sphere: [-12, 10, -6], radius: 12}}
correlations: {rate: {effect: d.R, with: q.alpha}}
YAML
  "$deltabold" simulate "$1/simulation.yaml" --quiet
  "$deltabold" run "$1/study.yaml" --quiet
}

for study in ${2:-demo large}; do
  "make_$study" "$output_directory/$study" >/dev/null
  page=$output_directory/$study/results/report.html
  rm "$page"
  TIMEFORMAT="$study: %R s, of which %U s user and %S s system CPU"
  time "$deltabold" report "$output_directory/$study/study.yaml" --quiet >/dev/null 2>&1
  echo "$study: $(wc -c <"$page") bytes"
  browser=(/usr/bin/python3 "$source_directory/tests/end_to_end/report/browser.py" "$page")
  "${browser[@]}" | grep -oE '"(errors|cut_labels)": \[[^]]*\]|"(load_seconds|broken_images|overflow)": [0-9.]+'
  "${browser[@]}" "$output_directory/$study/screenshots"
done
