#include "deltabold/export/tables.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "deltabold/core/text.hpp"
#include "deltabold/io/table.hpp"

namespace deltabold::exports {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

design::NamedColumns select_columns(const design::RunDesign& run, const MatrixXd& matrix,
                                    const std::vector<Index>& columns,
                                    const std::function<std::string(Index)>& get_name) {
  design::NamedColumns selected{{}, MatrixXd::Zero(Index(run.sampling.scan_count), std::ssize(columns))};
  for (const Index column : columns) {
    selected.values.col(std::ssize(selected.names)).tail(matrix.rows()) = matrix.col(column);
    selected.names.push_back(get_name(column));
  }
  return selected;
}

}  // namespace

design::NamedColumns get_design_columns(const design::ParticipantDesign& design, const design::RunDesign& run,
                                        const std::vector<Index>& columns) {
  return select_columns(run, run.matrix, columns, [&](Index column) { return design.columns[column]; });
}

std::vector<std::size_t> get_excluded_volumes(const design::RunDesign& run) {
  std::vector<std::size_t> volumes = run.nuisance.censored;
  for (std::size_t& volume : volumes) volume += run.nuisance.dummy_volumes;
  for (std::size_t volume = 0; volume < run.nuisance.dummy_volumes; ++volume) volumes.push_back(volume);
  return volumes;
}

design::NamedColumns get_nuisance_columns(const design::RunDesign& run, Drift drift) {
  const design::RunNuisance& nuisance = run.nuisance;
  design::NamedColumns columns = select_columns(run, nuisance.confounds, run.fitted_confounds,
                                                [&](Index column) { return nuisance.names[column]; });
  // fMRIPrep's names, by which FitLins knows to add no drift model of its own.
  if (drift == Drift::included) {
    columns.append_columns(select_columns(run, nuisance.cosines, run.fitted_cosines,
                                          [](Index column) { return fmt::format("cosine{:02}", column); }));
  }
  const std::vector<std::size_t> volumes = get_excluded_volumes(run);
  design::NamedColumns indicators{nuisance.censored_names,
                                  MatrixXd::Zero(Index(run.sampling.scan_count), std::ssize(volumes))};
  for (std::size_t volume = 1; volume <= nuisance.dummy_volumes; ++volume)
    indicators.names.push_back(fmt::format("dummy_{}", volume));
  for (Index i = 0; i < std::ssize(volumes); ++i) indicators.values(Index(volumes[i]), i) = 1;
  columns.append_columns(indicators);
  return columns;
}

File make_timing_file(const design::RunDesign& run, double shift, std::string_view reason,
                      const std::vector<std::string>& convolved_columns) {
  const nlohmann::ordered_json record{
      {"RepetitionTime", run.sampling.tr},
      {"StartTime", run.sampling.start_time},
      {"OnsetShift", shift == 0 ? 0.0 : shift},
      {"Description", "OnsetShift, in seconds, has been added to every onset: do not shift them again. " +
                          std::string(reason)},
      {"ConvolvedColumns", convolved_columns}};
  return {run.stem + "_timing.json",
          record.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n"};
}

File make_contrast_table(const design::ParticipantDesign& design, const Settings& settings,
                         Numbering numbering) {
  io::Table table({"number", "contrast", "test", "row", "runs"});
  for (std::size_t index = 0; index < design.contrasts.size(); ++index) {
    const design::Contrast& contrast = design.contrasts[index];
    for (Index row = 0; row < contrast.weights.rows(); ++row) {
      std::vector<std::string> stems;
      for (std::size_t run = 0; run < design.runs.size(); ++run) {
        if (contrast.is_estimable(run, row)) stems.push_back(design.runs[run].stem);
      }
      table.add_row({1 + (numbering == Numbering::by_row ? table.get_row_count() : index), contrast.name,
                     contrast.is_f ? "F" : "t", row + 1, stems.empty() ? "n/a" : join_strings(stems, ",")});
    }
  }
  return {settings.stem + "_contrasts.tsv", io::to_tsv(table)};
}

}  // namespace deltabold::exports
