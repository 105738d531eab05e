#include <fmt/core.h>
#include <gtest/gtest.h>

#include <filesystem>

#include "deltabold/stats/linear_algebra.hpp"
#include "tests/export/package_rules.hpp"

// FEAT models time in steps of 0.05 s from 30 s before the run, in single precision. A row of a three-column
// file overwrites earlier rows, and the model is sampled at the middle of each TR.
namespace deltabold::test {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

Eigen::VectorXd convolve_three_columns(const MatrixXd& rows, const design::Sampling& sampling) {
  constexpr float steps_per_second = 20, first_step = 600;
  std::vector<double> signal(
      std::size_t(double(sampling.scan_count + 10) * sampling.tr * steps_per_second + first_step));
  for (Index row = 0; row < rows.rows(); ++row) {
    const float start = float(rows(row, 0)) * steps_per_second + first_step,
                stop = start + float(rows(row, 1)) * steps_per_second;
    const double height = rows(row, 2);
    for (long step = std::max(long(start), 0L); step < std::min(long(stop), std::ssize(signal)); ++step)
      signal[step] = height;
  }
  std::vector<long> indices(sampling.scan_count);
  for (std::size_t scan = 0; scan < indices.size(); ++scan)
    indices[scan] = long((double(scan) + 0.5) * sampling.tr * steps_per_second + first_step);
  static const Eigen::VectorXd response = sample_response(0.05, 36);
  return convolve_at(signal, response, indices);
}

PackageModel build_run_model(const std::string& fsf, const design::Sampling& sampling,
                             const exports::Files& files) {
  std::map<std::string, std::string> keys;
  for (const std::string& line : find_values(fsf, "\nset fmri(", "\n")) {
    std::string& value = keys[line.substr(0, line.find(')'))] = line.substr(line.find(')') + 2);
    std::erase(value, '"');
  }
  const auto read_matrix = [&](const std::string& path) {
    return parse_matrix(find_content(files, std::filesystem::path(path).filename()));
  };
  EXPECT_EQ(keys.at("temphp_yn"), "0") << "FEAT's filter is not the design's";
  PackageModel model;
  const int ev_count = std::stoi(keys.at("evs_real"));
  for (int ev = 1; ev <= ev_count; ++ev) {
    const std::string shape = keys.at(fmt::format("shape{}", ev)),
                      file = keys.at(fmt::format("custom{}", ev));
    EXPECT_EQ(keys.at(fmt::format("convolve{}", ev)), shape == "3" ? "3" : "0");
    Eigen::VectorXd values = Eigen::VectorXd::Zero(Index(sampling.scan_count));
    if (shape != "10")
      values = shape == "3" ? convolve_three_columns(read_matrix(file), sampling)
                            : Eigen::VectorXd(read_matrix(file));
    model.columns.push_back({keys.at(fmt::format("evtitle{}", ev)), values});
  }
  const MatrixXd confounds = read_matrix(find_values(fsf, "confoundev_files(1) \"", "\"").at(0));
  for (const auto& column : confounds.colwise()) model.columns.push_back({"confound", column});

  MatrixXd weights = MatrixXd::Zero(std::stoi(keys.at("ncon_real")), std::ssize(model.columns));
  for (Index c = 0; c < weights.rows(); ++c) {
    bool has_weight = false;
    for (int ev = 0; ev < ev_count; ++ev) {
      const double weight = std::stod(keys.at(fmt::format("con_real{}.{}", c + 1, ev + 1)));
      has_weight |= weight != 0;
      weights(c, ev) = weight == 0 || model.columns[ev].values.isZero(0) ? 0 : weight;
    }
    EXPECT_TRUE(has_weight) << "FEAT refuses a contrast without weights";
    model.contrasts.emplace_back(keys.at(fmt::format("conname_real.{}", c + 1)), weights.row(c));
  }
  for (int test = 1; test <= std::stoi(keys.at("nftests_real")); ++test) {
    std::vector<Index> rows;
    for (Index c = 0; c < weights.rows(); ++c) {
      if (keys.at(fmt::format("ftest_real{}.{}", test, c + 1)) == "1") rows.push_back(c);
    }
    EXPECT_TRUE(!rows.empty() &&
                stats::compute_singular_values(weights(rows, Eigen::all).transpose(), 1e-9).values.size() ==
                    std::ssize(rows))
        << "FEAT refuses an F test of empty or dependent contrasts";
  }
  return model;
}

}  // namespace

std::vector<PackageModel> build_feat_models(const design::ParticipantDesign& design,
                                            const exports::Files& files) {
  std::vector<PackageModel> models;
  for (std::size_t run = 0; run < design.runs.size(); ++run) {
    const std::string fsf = find_content(files, design.runs[run].stem + "_design.fsf");
    if (!fsf.empty())
      models.emplace_back(build_run_model(fsf, design.runs[run].sampling, files)).runs = {run};
  }
  return models;
}

}  // namespace deltabold::test
