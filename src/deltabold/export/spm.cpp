#include <fmt/format.h>

#include <algorithm>

#include "deltabold/core/text.hpp"
#include "deltabold/export/matlab.hpp"
#include "deltabold/export/spm_conditions.hpp"
#include "deltabold/export/tables.hpp"
#include "deltabold/io/mat_file.hpp"
#include "deltabold/io/matrix_text.hpp"
#include "deltabold/stats/linear_algebra.hpp"

namespace deltabold::exports {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using io::MatValue;

std::string format_conditions(const std::vector<design::Condition>& conditions) {
  MatValue names = MatValue::make_cells(), onsets = names, durations = names, orth = names;
  MatValue pmod = MatValue::make_structs({"name", "param", "poly"});
  for (const design::Condition& condition : conditions) {
    MatValue labels = MatValue::make_cells(), params = labels, orders = labels;
    for (const design::Modulator& modulator : condition.modulators) {
      labels.items.push_back(MatValue::make_string(modulator.name));
      params.items.push_back(MatValue::make_row(modulator.values));
      orders.items.push_back(MatValue::make_row({1}));
    }
    names.items.push_back(MatValue::make_string(condition.name));
    onsets.items.push_back(MatValue::make_row(condition.onsets));
    durations.items.push_back(MatValue::make_row(condition.durations));
    orth.items.push_back(MatValue::make_row({double(condition.orthogonalise)}));
    pmod.items.insert(pmod.items.end(), {labels, params, orders});
  }
  return io::to_mat(
      {{"names", names}, {"onsets", onsets}, {"durations", durations}, {"pmod", pmod}, {"orth", orth}});
}

/// Adds the run's files, and returns the names of the columns of its regressors file.
std::vector<std::string> add_run_files(const design::ParticipantDesign& design, const design::RunDesign& run,
                                       const SpmSession& session, Files& files) {
  files.push_back({run.stem + "_conditions.mat", format_conditions(session.conditions)});
  design::NamedColumns regressors = get_design_columns(design, run, session.regressor_columns);
  regressors.values *= design::get_unit_area_scale(design.convolution);
  files.push_back(make_timing_file(run, 0, "SPM takes the sampling time from the batch's microtime onset.",
                                   regressors.names));
  regressors.append_columns(get_nuisance_columns(run, Drift::excluded));
  if (!regressors.names.empty())
    files.push_back({run.stem + "_confounds.txt", io::format_matrix_text(regressors.values)});
  return regressors.names;
}

std::string format_run(const design::RunDesign& run, const std::vector<std::string>& regressor_names,
                       const Settings& settings) {
  std::vector<std::string> images, excluded;
  images.reserve(run.bold.size());
  for (const std::filesystem::path& image : run.bold)
    images.push_back(matlab::format_path(image, settings.output_directory));
  for (const std::size_t volume : get_excluded_volumes(run)) excluded.push_back(std::to_string(volume + 1));
  return fmt::format(
      "runs(end + 1).stem = {};\nruns(end).bold = {};\nruns(end).regressor_names = {};\n"
      "runs(end).dummy_count = {};\nruns(end).excluded_volumes = [{}];\n",
      matlab::format_text(run.stem), matlab::format_cells(images), matlab::format_texts(regressor_names),
      run.nuisance.dummy_volumes, join_strings(excluded, " "));
}

std::string format_basis(const design::Convolution& convolution) {
  using design::Hrf;
  const design::Basis& basis = convolution.basis;
  if (basis.hrf == Hrf::fir && convolution.microtime > 0)
    return fmt::format("spec.bases.fir = struct('length', {}, 'order', {});",
                       basis.fir_bins * basis.fir_bin_seconds, basis.fir_bins);
  const bool has_dispersion = basis.hrf == Hrf::canonical_time_dispersion;
  return fmt::format("spec.bases.hrf.derivs = [{:d} {:d}];",
                     has_dispersion || basis.hrf == Hrf::canonical_time, has_dispersion);
}

/// `regressor_counts` has the width of each session's regressors file.
std::string format_contrast(const design::ParticipantDesign& design, const design::Contrast& contrast,
                            const SpmModel& model, const std::vector<std::size_t>& regressor_counts) {
  // SPM numbers its images by position. A placeholder of the other type keeps the later numbers, and leaves
  // no image under the name that a second level would look for.
  if (!contrast.is_estimable())
    return matlab::format_contrast(contrast.name + " (not estimable)", !contrast.is_f, MatrixXd::Ones(1, 1));
  const std::vector<std::size_t> runs = design.get_used_runs();
  std::vector<MatrixXd> blocks;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const SpmSession& session = model.sessions[i];
    const MatrixXd weights = contrast.get_mean_weights(runs[i]);
    blocks.emplace_back(weights(Eigen::all, session.condition_columns));
    blocks.emplace_back(weights(Eigen::all, session.regressor_columns));
    blocks.emplace_back(
        MatrixXd::Zero(weights.rows(), Index(regressor_counts[i] - session.regressor_columns.size())));
  }
  return matlab::format_contrast(contrast.name, contrast.is_f, stats::concatenate_columns(blocks));
}

std::string format_mask(const design::ParticipantDesign& design, const Settings& settings) {
  const bool has_file = !settings.mask_file.empty();
  // Without images the mask is unknown, so SPM applies the fraction from which deltabold computes its own.
  const char* threshold = design.has_implicit_mask ? "0.8" : has_file ? "-Inf" : "0.25";
  const std::string text = fmt::format("spec.mthresh = {};\n", threshold);
  if (!has_file) return text + "spec.mask = {''};\n";
  return fmt::format("{}work = results;\nfile = fullfile(here, {});\n{}\nspec.mask = {{file}};\n", text,
                     matlab::format_text(settings.mask_file), matlab::format_decompression(0));
}

constexpr std::string_view batch_script =
    R"(% A first-level SPM batch, written by deltabold. Run it with SPM on the path.
% It decompresses and smooths the images, and writes the results, in a directory beside this file.
{setup}
fwhm = {fwhm};
runs = struct('stem', {{}});
{runs}
spec = struct();
spec.dir = {{results}};
spec.timing = struct('units', 'secs', 'RT', {tr}, 'fmri_t', {resolution}, 'fmri_t0', {onset});
{basis}
spec.cvi = '{noise}';
{mask}for r = 1:numel(runs)
    stem = runs(r).stem;
    images = runs(r).bold;
    if isempty(images), images = cellstr(spm_select([1 Inf], 'any', ['Select the BOLD of ' stem])); end
    work = fullfile(results, stem);
    if ~exist(work, 'dir'), mkdir(work); end
    for i = 1:numel(images)
        file = images{{i}};
        {decompression}
        if fwhm > 0
            smoothed = spm_file(file, 'path', work, 'prefix', 's');
            spm_smooth(file, smoothed, [fwhm fwhm fwhm], 16);
            file = smoothed;
        end
        images{{i}} = file;
    end
    spec.sess(r).scans = cellstr(spm_select('expand', char(images)));
    spec.sess(r).multi = {{fullfile(here, [stem '_conditions.mat'])}};
    spec.sess(r).regress = struct('name', {{}}, 'val', {{}});
    if ~isempty(runs(r).regressor_names)
        values = load(fullfile(here, [stem '_confounds.txt']));
        spec.sess(r).regress = struct('name', runs(r).regressor_names, 'val', num2cell(values, 1));
    end
    spec.sess(r).hpf = {high_pass};
end
matlabbatch = {{}};
matlabbatch{{1}}.spm.stats.fmri_spec = spec;
spm_jobman('run', matlabbatch);
{exclusion}
contrasts = {{}};
{contrasts}
{estimation})";

constexpr std::string_view exclusion_script = R"(
% Each excluded volume has an indicator column. The following also keeps it out of the high-pass filter,
% the global scaling, the mask and the noise model, as in deltabold.
load(model_file);
is_kept = true(sum(SPM.nscan), 1);
for r = 1:numel(runs)
    rows = SPM.Sess(r).row;
    is_kept(rows(runs(r).excluded_volumes)) = false;
    SPM.xX.iG = [SPM.xX.iG SPM.Sess(r).col(end - numel(runs(r).excluded_volumes) + 1:end)];
    drift = spm_filter(struct('HParam', SPM.xX.K(r).HParam, 'row', rows(runs(r).dummy_count + 1:end), 'RT', SPM.xY.RT));
    cosines = [zeros(runs(r).dummy_count, size(drift.X0, 2)); drift.X0];
    cosines(~is_kept(rows), :) = 0;
    if ~isempty(cosines), SPM.xX.K(r).X0 = orth(cosines); else, SPM.xX.K(r).X0 = cosines; end
    gain = mean(SPM.xGX.rg(rows)) / mean(SPM.xGX.rg(rows(is_kept(rows))));
    SPM.xGX.gSF(rows) = gain * SPM.xGX.gSF(rows);
    SPM.xM.TH(rows) = gain * SPM.xM.TH(rows);
    for i = rows
        SPM.xY.VY(i).pinfo(1:2, :) = gain * SPM.xY.VY(i).pinfo(1:2, :);
        SPM.xY.VY(i).private.dat.scl_slope = gain * SPM.xY.VY(i).private.dat.scl_slope;
        SPM.xY.VY(i).private.dat.scl_inter = gain * SPM.xY.VY(i).private.dat.scl_inter;
    end
end
SPM.xX.iC = setdiff(SPM.xX.iC, SPM.xX.iG);
SPM.xM.TH(~is_kept) = -Inf;
if isfield(SPM.xVi, 'Vi')
    select = diag(sparse(double(is_kept)));
    for i = 1:numel(SPM.xVi.Vi)
        component = SPM.xVi.Vi{i};
        SPM.xVi.Vi{i} = select * component * select + diag(sparse(diag(component) .* ~is_kept));
    end
end
save(model_file, 'SPM', spm_get_defaults('mat.format'));
)";

}  // namespace

Files make_spm_files(const design::ParticipantDesign& design, const Settings& settings) {
  Files files{make_contrast_table(design, settings, Numbering::by_contrast)};
  const std::vector<std::size_t> used_runs = design.get_used_runs();
  if (used_runs.empty()) return files;
  const SpmModel model = plan_spm_model(design, settings.microtime_resolution);
  std::string runs, contrasts;
  std::vector<std::size_t> regressor_counts;
  bool has_excluded_volumes = false;
  for (std::size_t i = 0; i < used_runs.size(); ++i) {
    const design::RunDesign& run = design.runs[used_runs[i]];
    const std::vector<std::string> names = add_run_files(design, run, model.sessions[i], files);
    regressor_counts.push_back(names.size());
    runs += format_run(run, names, settings);
    has_excluded_volumes |= !get_excluded_volumes(run).empty();
  }
  for (const design::Contrast& contrast : design.contrasts)
    contrasts += format_contrast(design, contrast, model, regressor_counts);

  using fmt::arg;
  files.push_back(
      {matlab::get_batch_name(settings.stem),
       fmt::format(batch_script, arg("setup", matlab::format_batch_setup(settings.stem + "_spm")),
                   arg("runs", runs), arg("fwhm", settings.smoothing),
                   arg("tr", design.runs[used_runs[0]].sampling.tr), arg("resolution", model.resolution),
                   arg("onset", model.onset), arg("basis", format_basis(design.convolution)),
                   arg("noise", settings.spm_noise), arg("mask", format_mask(design, settings)),
                   arg("decompression", matlab::format_decompression(8)),
                   arg("high_pass", settings.high_pass > 0 ? format_number(settings.high_pass) : "Inf"),
                   arg("exclusion", has_excluded_volumes ? exclusion_script : ""),
                   arg("contrasts", contrasts), arg("estimation", matlab::format_estimation()))});
  return files;
}

}  // namespace deltabold::exports
