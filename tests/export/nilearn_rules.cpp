#include <cmath>
#include <nlohmann/json.hpp>

#include "deltabold/io/written_table.hpp"
#include "tests/export/package_rules.hpp"
#include "tests/support/files.hpp"

// nilearn models time in about 50 steps a scan from 24 s before the run. An event begins and ends at the next
// step, and lasts at least one. The response is delayed by one step, and sampled at the start of each TR.
namespace deltabold::test {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

io::Table parse_table(const std::string& content) {
  const TemporaryDirectory directory;
  return io::read_written_table(directory.write_file("table.tsv", content));
}

VectorXd convolve_events(const io::Table& events, const std::string& name, const design::Sampling& sampling,
                         design::Hrf hrf) {
  const double span = double(sampling.scan_count) * sampling.tr + 24,
               step = span / std::round(span * 50 / sampling.tr);
  std::vector<double> signal(std::size_t(span / step) + 2);
  const std::vector<double> onsets = events.get_numbers("onset"), durations = events.get_numbers("duration"),
                            heights = events.get_numbers("modulation");
  const std::vector<std::string>& names = events.get_cells("trial_type");
  const auto find_step = [&](double time) {
    return std::clamp(long(std::ceil((time + 24) / step)), 0L, std::ssize(signal) - 1);
  };
  for (std::size_t row = 0; row < onsets.size(); ++row) {
    const long first = find_step(onsets[row]),
               end = std::max(find_step(onsets[row] + durations[row]), first + 1);
    for (long index = first; names[row] == name && index < end; ++index) signal[index] += heights[row];
  }
  std::vector<long> indices(sampling.scan_count);
  for (std::size_t scan = 0; scan < indices.size(); ++scan)
    indices[scan] = std::lround((double(scan) * sampling.tr + 24) / step);
  return convolve_at(signal, sample_response(sampling.tr / 50, 32, hrf, sampling.tr / 50), indices);
}

}  // namespace

// The columns come from the events and the confounds, and the contrasts from the script's JSON file.
std::vector<PackageModel> build_nilearn_models(const design::ParticipantDesign& design,
                                               const exports::Files& files) {
  const auto description = nlohmann::json::parse(find_content(files, "_nilearn.json"));
  PackageModel model;
  std::vector<Index> first_columns;
  Index row_count = 0;
  for (const auto& entry : description["Runs"]) {
    const std::string stem = entry["Stem"];
    model.runs.push_back(std::ranges::find(design.runs, stem, &design::RunDesign::stem) -
                         design.runs.begin());
    const design::Sampling& sampling = design.runs[model.runs.back()].sampling;
    const auto scan_count = Index(sampling.scan_count);
    const io::Table events = parse_table(find_content(files, stem + "_desc-modulated_events.tsv"));
    first_columns.push_back(std::ssize(model.columns));
    for (const std::string file : entry["Tables"]) {
      const io::Table table = parse_table(find_content(files, file));
      for (const std::string& name : table.get_names()) {
        VectorXd values = VectorXd::Zero(row_count + scan_count);
        values.tail(scan_count) = file.ends_with("convolved_timeseries.tsv")
                                      ? convolve_events(events, name, sampling, design.convolution.basis.hrf)
                                      : VectorXd(VectorXd::Map(table.get_numbers(name).data(), scan_count));
        model.columns.push_back({name.substr(0, name.find("_confounded")), values});
      }
    }
    row_count += scan_count;
  }
  for (PackageModel::Column& column : model.columns)
    column.values.conservativeResizeLike(VectorXd::Zero(row_count));
  for (const auto& contrast : description["Contrasts"]) {
    const std::vector<std::vector<std::vector<double>>> by_run = contrast["Weights"];
    MatrixXd weights = MatrixXd::Zero(std::ssize(by_run[0]), std::ssize(model.columns));
    for (std::size_t run = 0; run < by_run.size(); ++run) {
      for (Index row = 0; row < weights.rows(); ++row) {
        const std::vector<double>& values = by_run[run][row];
        for (Index i = 0; i < std::ssize(values); ++i) weights(row, first_columns[run] + i) = values[i];
      }
    }
    model.contrasts.emplace_back(contrast["Name"], weights);
  }
  return {model};
}

}  // namespace deltabold::test
