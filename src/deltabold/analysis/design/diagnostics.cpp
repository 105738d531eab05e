#include "deltabold/analysis/design/diagnostics.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "deltabold/analysis/design/events.hpp"
#include "deltabold/core/text.hpp"
#include "deltabold/design/diagnostics.hpp"
#include "deltabold/design/estimability.hpp"

namespace deltabold::analysis {
namespace {

using design::Contrast;
using design::Estimability;
using design::ParticipantDesign;
using design::RunDesign;
using Eigen::Index;

constexpr double max_filtered_fraction = 0.6;

/// Empty unless FIR bins are shorter than the TR, which leaves some of them without scans.
std::string get_fir_remedy(const ParticipantDesign& design) {
  const design::Basis& basis = design.convolution.basis;
  const double tr = design.runs[0].sampling.tr;
  if (basis.hrf != design::Hrf::fir || basis.fir_bin_seconds >= tr - 1e-6) return "";
  const double bins = std::max(std::floor(basis.fir_bins * basis.fir_bin_seconds / tr + 1e-6), 1.0);
  return fmt::format(
      "the FIR bins of {:g} s are shorter than the TR of {:g} s: set first_level.fir.bins to {:g} and "
      "first_level.fir.length to {:g}",
      basis.fir_bin_seconds, tr, bins, bins * tr);
}

Diagnostic make_inestimable_warning(const ParticipantDesign& design, const Contrast& contrast,
                                    const std::string& participant_name) {
  return {"inestimable_contrast",
          {},
          fmt::format("no run can estimate {}.{}, so it has no maps for", design.name, contrast.name),
          get_fir_remedy(design),
          {participant_name}};
}

void warn_of_estimability(const ParticipantDesign& design, const std::string& participant_name,
                          Diagnostics& diagnostics) {
  for (const RunDesign& run : design.runs) {
    if (run.is_used) continue;
    diagnostics.add_warning(
        {"insufficient_df",
         {},
         fmt::format("design {} omits runs with too few degrees of freedom to estimate their variance",
                     design.name),
         "censor fewer scans, or use fewer regressors or confounds",
         {fmt::format("{} (df {})", run.stem, run.df)}});
  }
  if (design.get_used_runs().empty()) return;
  for (const Contrast& contrast : design.contrasts) {
    const std::string name = design.name + "." + contrast.name;
    if (!contrast.is_estimable() && contrast.name != missed_event) {
      diagnostics.add_warning(make_inestimable_warning(design, contrast, participant_name));
      continue;
    }
    // An event that is absent from a run, or a modulator that is constant in it, is expected.
    for (std::size_t run = 0; run < design.runs.size(); ++run) {
      const auto add_warning = [&](Estimability cause, const char* kind, const std::string& reason) {
        if (std::ranges::count(contrast.estimability[run], cause) > 0)
          diagnostics.add_warning({kind,
                                   {},
                                   fmt::format("{} omits runs in which {}", name, reason),
                                   "",
                                   {design.runs[run].stem}});
      };
      add_warning(Estimability::confounded, "confounded_in_run",
                  "it is almost a combination of the other columns");
      add_warning(
          Estimability::imprecise, "imprecise_in_run",
          fmt::format("its standard error is over {} times that of the best run", design::max_error_ratio));
    }
  }
}

/// The estimate pools the runs, so only what holds in most of them is reported.
void warn_of_precision(const ParticipantDesign& design, const std::string& participant_name,
                       const std::vector<design::Diagnostics>& by_run, Index column,
                       Diagnostics& diagnostics) {
  int run_count = 0, collinear_count = 0, filtered_count = 0;
  for (std::size_t run = 0; run < by_run.size(); ++run) {
    if (design.runs[run].estimability[column] != Estimability::estimable) continue;
    ++run_count;
    collinear_count += by_run[run].inflation[column] > high_inflation ? 1 : 0;
    filtered_count += by_run[run].filtered_fraction[column] > max_filtered_fraction ? 1 : 0;
  }
  const std::string name = design.name + "." + design.columns[column];
  if (2 * collinear_count > run_count) {
    diagnostics.add_warning(
        {"collinear_regressor",
         {},
         fmt::format("{} is collinear (VIF over {}) in most runs of", name, high_inflation),
         "*_correlations.tsv, beside the design, shows what it correlates with; of two events at a "
         "fixed lag, keep one",
         {participant_name}});
  }
  if (2 * filtered_count > run_count) {
    diagnostics.add_warning(
        {"filtered_regressor",
         {},
         fmt::format("{} loses over {:.0f}% of its variance to the high-pass filter in most runs of", name,
                     100 * max_filtered_fraction),
         "raise first_level.high_pass if this slow signal is of interest",
         {participant_name}});
  }
}

InputError make_inestimable_error(const ParticipantDesign& design, const SourceLocation& location) {
  const RunDesign& run = *std::ranges::max_element(design.runs, {}, &RunDesign::df);
  const std::string message =
      fmt::format("no participant can estimate any contrast of design {}: in {}, ", design.name, run.stem);
  const std::string fir_remedy = get_fir_remedy(design);
  const auto make_error = [&](const std::string& cause, const char* remedy) {
    return InputError("inestimable_design", location, message + cause,
                      fir_remedy.empty() ? remedy : fir_remedy);
  };
  if (!run.is_used) {
    return make_error(
        fmt::format("the regressors, confounds and cosines leave {} degrees of freedom, and {} are required",
                    run.df, design::min_best_run_df),
        "use fewer regressors, first_level.fir.bins or confounds, or censor fewer scans");
  }
  std::vector<std::string> names;
  for (std::size_t column = 0; column < design.columns.size(); ++column) {
    if (run.estimability[column] != Estimability::estimable) names.push_back(design.columns[column]);
  }
  return make_error(
      fmt::format("each of {} is constant or a combination of the other columns",
                  format_truncated_list(names, 6)),
      "give each event a distinct onset or where, and check that the onsets fall within the scans");
}

}  // namespace

bool is_tested(const ParticipantDesign& design, Index column) {
  return std::ranges::any_of(
      design.contrasts, [&](const Contrast& contrast) { return !contrast.weights.col(column).isZero(0); });
}

std::span<const io::RowField<RegressorRow>> RegressorRow::list_fields() {
  using Row = RegressorRow;
  static const std::vector<io::RowField<Row>> fields{{"run", &Row::run},
                                                     {"regressor", &Row::regressor},
                                                     {"vif", &Row::vif},
                                                     {"efficiency", &Row::efficiency},
                                                     {"high_pass_removed", &Row::high_pass_removed}};
  return fields;
}

std::span<const io::RowField<RegressorPairRow>> RegressorPairRow::list_fields() {
  using Row = RegressorPairRow;
  static const std::vector<io::RowField<Row>> fields{
      {"run", &Row::run}, {"regressor", &Row::regressor}, {"other", &Row::other}, {"r", &Row::r}};
  return fields;
}

DesignDiagnostics diagnose_design(const ParticipantDesign& design, const std::string& participant_name,
                                  Diagnostics& diagnostics) {
  warn_of_estimability(design, participant_name, diagnostics);
  DesignDiagnostics result;
  std::vector<design::Diagnostics> by_run;
  by_run.reserve(design.runs.size());
  for (const RunDesign& run : design.runs) {
    const design::Diagnostics& measures = by_run.emplace_back(design::diagnose_regressors(
        run.matrix, get_confound_columns(run.nuisance).values, run.nuisance.cosines));
    for (Index j = 0; j < measures.inflation.size(); ++j) {
      const std::string& name = design.columns[j];
      result.regressors.push_back(
          {run.stem, name, measures.inflation[j], measures.efficiency[j], measures.filtered_fraction[j]});
      for (Index k = j + 1; k < measures.inflation.size(); ++k)
        result.correlations.push_back({run.stem, name, design.columns[k], measures.correlations(j, k)});
    }
  }
  for (Index column = 0; column < std::ssize(design.columns); ++column) {
    if (is_tested(design, column)) warn_of_precision(design, participant_name, by_run, column, diagnostics);
  }
  return result;
}

void check_study_estimability(const EstimabilitySpec& spec, std::span<const std::string> participant_names,
                              const std::function<ParticipantDesign(std::size_t)>& build_design,
                              Diagnostics& diagnostics) {
  std::map<std::string, std::vector<Diagnostic>> warnings_by_contrast;
  for (const std::string& name : spec.contrasts) {
    if (name != missed_event) warnings_by_contrast.try_emplace(name);
  }
  bool has_map = warnings_by_contrast.empty();
  std::optional<InputError> error;
  for (std::size_t index = 0; index < participant_names.size() && !warnings_by_contrast.empty(); ++index) {
    const ParticipantDesign design = build_design(index);
    const bool has_min_df =
        std::ranges::any_of(design.runs, [&](const RunDesign& run) { return run.df >= spec.min_df; });
    for (const Contrast& contrast : design.contrasts) {
      if (contrast.is_estimable()) {
        has_map |= contrast.name != missed_event;
        warnings_by_contrast.erase(contrast.name);
      } else if (has_min_df && warnings_by_contrast.contains(contrast.name)) {
        warnings_by_contrast[contrast.name].push_back(
            make_inestimable_warning(design, contrast, participant_names[index]));
      }
    }
    if (has_min_df && !has_map && !error) error = make_inestimable_error(design, spec.location);
  }
  if (!has_map && error) throw InputError(*error);
  for (const auto& [name, warnings] : warnings_by_contrast) {
    for (const Diagnostic& warning : warnings) diagnostics.add_warning(warning);
  }
}

}  // namespace deltabold::analysis
