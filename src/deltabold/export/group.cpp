#include "deltabold/export/group.hpp"

#include <fmt/format.h>

#include "deltabold/core/shell.hpp"
#include "deltabold/core/text.hpp"
#include "deltabold/export/matlab.hpp"
#include "deltabold/export/vest.hpp"

namespace deltabold::exports {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using fmt::arg;

FslContrasts get_contrasts(const GroupDesign& design) {
  const Index count = design.matrix.cols(), tested = design.tested_count;
  const MatrixXd rows = MatrixXd::Identity(count, count).bottomRows(tested);
  if (tested > 1)
    return {{design.column_names.end() - tested, design.column_names.end()}, rows, MatrixXd::Ones(1, tested)};
  MatrixXd both_signs(2, count);
  both_signs << rows, -rows;
  return {{"positive", "negative"}, both_signs, MatrixXd(0, 2)};
}

constexpr std::string_view spm_script =
    R"(% A second-level SPM batch, written by deltabold. Run it with SPM on the path.
% It takes the con images of the exported first-level batches if all exist, and otherwise the other maps.
{setup}
% A row per map: participant, weight, con image, other map. A participant's input is the weighted sum.
ids = {ids};
maps = {{{maps}}};
has_con_images = all(cellfun(@(file) exist(file, 'file') > 0, maps(:, 3)));
files = maps(:, 4 - has_con_images);
for m = find(has_con_images * ones(1, numel(files)))
    image = dir(files{{m}});
    batches = dir(fullfile(fileparts(fileparts(files{{m}})), '*_batch.m'));
    if image.datenum < min([batches.datenum])
        error('%s is older than its first-level batch, which must be run again.', files{{m}});
    end
end
fprintf('The inputs are %s and the like.\n', files{{1}});

work = fullfile(results, 'inputs');
if ~exist(work, 'dir'), mkdir(work); end
scans = cell(numel(ids), 1);
for p = 1:numel(ids)
    total = 0;
    for m = find([maps{{:, 1}}] == p)
        file = files{{m}};
        {decompression}
        header = spm_vol(file);
        values = spm_read_vols(header);
        values(values == 0) = NaN;
        total = total + maps{{m, 2}} * values;
    end
    scans{{p}} = fullfile(work, sprintf('input_%04d.nii', p));
    spm_write_vol(struct('fname', scans{{p}}, 'dim', header.dim, 'dt', [16 spm_platform('bigend')], ...
        'mat', header.mat, 'pinfo', [1; 0; 0], 'descrip', ids{{p}}), total);
end

matrix = {matrix};
spec = struct();
spec.dir = {{results}};
spec.des.mreg.scans = scans;
spec.des.mreg.mcov = struct('c', num2cell(matrix, 1), 'cname', {names}, 'iCC', 5);
spec.des.mreg.incint = 0;
matlabbatch = {{}};
matlabbatch{{1}}.spm.stats.factorial_design = spec;
spm_jobman('run', matlabbatch);
{variances}
contrasts = {{}};
{contrasts}
{estimation})";

constexpr std::string_view spm_variance_script = R"(
% A variance for each group, which SPM estimates by ReML.
groups = [{}];
load(model_file);
SPM.xVi = struct('I', SPM.xVi.I);
SPM.xVi.Vi = arrayfun(@(group) diag(sparse(double(groups == group))), unique(groups), 'UniformOutput', false);
save(model_file, 'SPM', spm_get_defaults('mat.format'));
)";

constexpr std::string_view fsl_script = R"script(#!/usr/bin/env bash
# A group test with FSL's randomise, written by deltabold. Results go into a directory beside this file.
# Maps given as arguments, such as FEAT's COPEs, replace those below, in the same order.
set -euo pipefail
export FSLOUTPUTTYPE=NIFTI_GZ
stem={stem}
maps=()
for file in "$@"; do maps+=("$(realpath -s -- "$file")"); done
cd "$(dirname "$0")"

# Each map's row of the design matrix, and its weight. A participant's input is the weighted sum.
rows=({rows})
weights=({weights})
if (($# == 0)); then maps=(
  {maps}
); fi
if ((${{#maps[@]}} != ${{#rows[@]}})); then
  echo "expected ${{#rows[@]}} maps, got ${{#maps[@]}}" >&2
  exit 2
fi

results="${{stem}}_randomise"
mkdir -p "$results"
inputs=()
for i in "${{!maps[@]}}"; do
  input="$results/input_${{rows[i]}}"
  terms=()
  if [[ -n ${{inputs[rows[i]]:-}} ]]; then terms=(-add "$input"); fi
  fslmaths "${{maps[i]}}" -nan -mul "${{weights[i]}}" ${{terms[@]+"${{terms[@]}}"}} "$input" -odt float
  inputs[rows[i]]=$input
  # The mask is the voxels that every map covers.
  terms=()
  if ((i > 0)); then terms=(-mul "$results/mask"); fi
  fslmaths "${{maps[i]}}" -nan -abs -bin ${{terms[@]+"${{terms[@]}}"}} "$results/mask" -odt float
done
fslmerge -t "$results/inputs" "${{inputs[@]}}"

randomise -i "$results/inputs" -o "$results/$stem" -m "$results/mask" \
  -d "${{stem}}_design.mat" -t "${{stem}}_design.con" {options}
)script";

std::string format_randomise_options(const GroupDesign& design) {
  const bool is_f = design.tested_count > 1;
  const char* cluster_option =
      is_f ? (design.has_cluster_mass ? "-S" : "-F") : (design.has_cluster_mass ? "-C" : "-c");
  return fmt::format("{}-n {} -x {} {:.6g}{}", is_f ? "-f \"${stem}_design.fts\" --fonly " : "",
                     design.permutations, cluster_option, design.cluster_threshold,
                     design.has_tfce ? " -T" : "");
}

}  // namespace

Files make_spm_group_files(const GroupDesign& design) {
  std::vector<std::string> ids, maps;
  for (const GroupParticipant& participant : design.participants) {
    ids.push_back(participant.id);
    for (const GroupParticipant::Term& term : participant.terms) {
      maps.push_back(fmt::format(
          "{}, {}, {}, {}", ids.size(), format_number(term.weight),
          term.spm_map.empty() ? "''" : matlab::format_path(term.spm_map, design.output_directory),
          matlab::format_path(term.map, design.output_directory)));
    }
  }
  const FslContrasts rows = get_contrasts(design);
  const std::string contrasts = design.tested_count > 1
                                    ? matlab::format_contrast(join_strings(rows.names), true, rows.weights)
                                    : matlab::format_contrast(rows.names[0], false, rows.weights.row(0)) +
                                          matlab::format_contrast(rows.names[1], false, rows.weights.row(1));
  const std::string variances =
      design.variance_groups.empty()
          ? ""
          : fmt::format(spm_variance_script, fmt::join(design.variance_groups, " "));
  return {{matlab::get_batch_name(design.stem),
           fmt::format(spm_script, arg("setup", matlab::format_batch_setup(design.stem + "_spm")),
                       arg("ids", matlab::format_texts(ids)), arg("maps", join_strings(maps, "; ...\n    ")),
                       arg("decompression", matlab::format_decompression(8)),
                       arg("matrix", matlab::format_matrix(design.matrix)),
                       arg("names", matlab::format_texts(design.column_names)), arg("variances", variances),
                       arg("contrasts", contrasts), arg("estimation", matlab::format_estimation()))}};
}

Files make_fsl_group_files(const GroupDesign& design) {
  std::vector<std::string> rows, weights, maps;
  for (std::size_t row = 1; row <= design.participants.size(); ++row) {
    for (const GroupParticipant::Term& term : design.participants[row - 1].terms) {
      rows.push_back(std::to_string(row));
      weights.push_back(format_number(term.weight));
      maps.push_back(quote_shell_word(std::filesystem::proximate(term.map, design.output_directory)));
    }
  }
  Files files{
      {design.stem + "_randomise.sh",
       fmt::format(fsl_script, arg("stem", quote_shell_word(design.stem)),
                   arg("rows", join_strings(rows, " ")), arg("weights", join_strings(weights, " ")),
                   arg("maps", join_strings(maps, "\n  ")), arg("options", format_randomise_options(design))),
       true}};
  add_vest_files(design.stem, design.matrix, get_contrasts(design), files);
  return files;
}

}  // namespace deltabold::exports
