#include <gtest/gtest.h>

#include <cmath>
#include <sstream>

#include "tests/export/package_rules.hpp"

// SPMG1(d) is the canonical response, cut off at 25 s, to a boxcar of d seconds, and -basis_normall sets its
// peak. 3dDeconvolve samples at the start of each TR, and ignores the times outside a run's scans.
namespace deltabold::test {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr double step = 0.005;

VectorXd sample_spmg1(double duration, double peak) {
  static const VectorXd impulse = sample_response(step, 25);
  const Index width = std::max<Index>(std::lround(duration / step), 1), length = impulse.size();
  VectorXd response(length + width);
  const double* const input = impulse.data();
  double *const output = response.data(), sum = 0, maximum = 0;
  for (Index i = 0; i < length + width; ++i) {
    output[i] = sum += (i < length ? input[i] : 0) - (i >= width ? input[i - width] : 0);
    maximum = std::max(maximum, sum);
  }
  return response * (peak / maximum);
}

/// `times` has a line per run, of words "onset" or "onset*height".
VectorXd convolve_times(const std::string& times, const VectorXd& response,
                        const std::vector<design::Sampling>& runs) {
  std::vector<double> column;
  std::istringstream lines(times);
  for (const design::Sampling& run : runs) {
    std::string line;
    std::getline(lines, line);
    const std::size_t first = column.size();
    column.resize(first + run.scan_count);
    std::istringstream words(line);
    for (std::string word; words >> word && word != "*";) {
      const double onset = std::stod(word);
      const double height =
          word.find('*') == std::string::npos ? 1 : std::stod(word.substr(word.find('*') + 1));
      for (std::size_t scan = 0; onset >= 0 && scan < run.scan_count; ++scan) {
        const long lag = std::lround((double(scan) * run.tr - onset) / step);
        if (lag >= 0 && lag < response.size()) column[first + scan] += height * response.data()[lag];
      }
    }
  }
  return VectorXd::Map(column.data(), std::ssize(column));
}

}  // namespace

std::vector<PackageModel> build_afni_models(const design::ParticipantDesign& design,
                                            const exports::Files& files) {
  const std::string script = find_content(files, "_3dDeconvolve.sh");
  PackageModel model;
  std::vector<design::Sampling> samplings;
  for (std::size_t run = 0; run < design.runs.size(); ++run) {
    if (find_content(files, design.runs[run].stem + "_timing.json").empty()) continue;
    model.runs.push_back(run);
    samplings.push_back(design.runs[run].sampling);
  }
  std::map<std::string, Index> columns_by_label;
  for (const std::string& line : find_values(script, "\n  -", "\n")) {
    if (line.find("-stim_label") == std::string::npos) continue;
    const std::vector<std::string> words = find_values(line, " '", "'");
    const std::string content = find_content(files, words.at(0));
    const std::string name = *std::ranges::find_if(design.columns, [&](std::string label) {
      std::erase(label, '_');
      return label == words.back();
    });
    columns_by_label[words.back()] = std::ssize(model.columns);
    if (line.starts_with("stim_file")) {
      model.columns.push_back({name, parse_matrix(content)});
      continue;
    }
    const double duration = words.at(1) == "SPMG1" ? 0 : std::stod(words[1].substr(std::size("SPMG1")));
    const double peak = std::stod(find_values(line, "basis_normall ", " ").at(0));
    model.columns.push_back({name, convolve_times(content, sample_spmg1(duration, peak), samplings)});
  }
  const MatrixXd baseline = parse_matrix(find_content(files, "_confounds.1D"));
  for (const auto& column : baseline.colwise()) model.columns.push_back({"confound", column});
  for (const PackageModel::Column& column : model.columns)
    EXPECT_FALSE(column.values.isZero(0)) << "AFNI refuses a column of zeros";

  for (const std::string& line : find_values(script, "-gltsym 'SYM:", "\n")) {
    const std::string sums = line.substr(0, line.find('\''));
    MatrixXd weights = MatrixXd::Zero(1 + std::ranges::count(sums, '\\'), std::ssize(model.columns));
    std::istringstream words(sums);
    Index row = 0;
    for (std::string word; words >> word;) {
      if (word == "\\") ++row;
      if (word != "\\") weights(row, columns_by_label.at(word.substr(word.find('*') + 1))) += std::stod(word);
    }
    model.contrasts.emplace_back(find_values(line, " '", "'").back(), weights);
  }
  EXPECT_EQ(std::stoul(find_values(script, "-num_glt ", " ").at(0)), model.contrasts.size());
  return {model};
}

}  // namespace deltabold::test
