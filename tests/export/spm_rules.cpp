#include <gtest/gtest.h>
#include <matio.h>

#include <cmath>
#include <memory>

#include "deltabold/design/orthogonalise.hpp"
#include "tests/export/package_rules.hpp"
#include "tests/support/files.hpp"

// The rules are those of tests/reference/spm, which SPM itself computed.
namespace deltabold::test {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Variable = std::unique_ptr<matvar_t, decltype(&Mat_VarFree)>;

std::vector<double> read_numbers(const matvar_t* variable) {
  const auto* const values = static_cast<const double*>(variable->data);
  return {values, values + variable->dims[0] * variable->dims[1]};
}

std::string read_text(const matvar_t* variable) {
  std::string text(variable->dims[1], ' ');
  for (std::size_t i = 0; i < text.size(); ++i)
    text[i] = static_cast<const char*>(variable->data)[i * variable->data_size];
  return text;
}

std::vector<design::Condition> read_conditions(const std::string& content) {
  const TemporaryDirectory directory;
  const std::unique_ptr<mat_t, decltype(&Mat_Close)> file(
      Mat_Open(directory.write_file("c.mat", content).c_str(), MAT_ACC_RDONLY), Mat_Close);
  const auto read_variable = [&](const char* name) {
    return Variable(Mat_VarRead(file.get(), name), Mat_VarFree);
  };
  const Variable names = read_variable("names"), onsets = read_variable("onsets"),
                 durations = read_variable("durations"), pmod = read_variable("pmod"),
                 orth = read_variable("orth");
  std::vector<design::Condition> conditions;
  for (int c = 0; c < int(names->dims[1]); ++c) {
    design::Condition& condition =
        conditions.emplace_back(design::Condition{read_text(Mat_VarGetCell(names.get(), c)),
                                                  read_numbers(Mat_VarGetCell(onsets.get(), c)),
                                                  read_numbers(Mat_VarGetCell(durations.get(), c)),
                                                  {},
                                                  read_numbers(Mat_VarGetCell(orth.get(), c))[0] != 0});
    EXPECT_FALSE(condition.onsets.empty()) << "SPM refuses a condition without onsets";
    matvar_t* const labels = Mat_VarGetStructFieldByName(pmod.get(), "name", c);
    for (int m = 0; m < int(labels->dims[1]); ++m) {
      condition.modulators.push_back(
          {read_text(Mat_VarGetCell(labels, m)),
           read_numbers(Mat_VarGetCell(Mat_VarGetStructFieldByName(pmod.get(), "param", c), m))});
    }
  }
  return conditions;
}

struct SpmGrid {
  double step = 0;
  long resolution = 0, onset = 0;
  MatrixXd basis;
  std::vector<std::string> suffixes;
};

SpmGrid read_grid(const std::string& batch) {
  const auto read_number = [&](const char* key) {
    return std::stod(find_values(batch, std::string("'") + key + "', ", ")").at(0));
  };
  SpmGrid grid{read_number("RT") / read_number("fmri_t"), long(read_number("fmri_t")),
               long(read_number("fmri_t0"))};
  if (batch.find("bases.fir") != std::string::npos) {
    const auto order = Index(read_number("order")),
               width = Index(std::lround(read_number("length") / double(order) / grid.step));
    grid.basis = MatrixXd::Zero(order * width, order);
    for (Index bin = 0; bin < order; ++bin) {
      grid.basis.col(bin).segment(bin * width, width).setOnes();
      grid.suffixes.push_back("_bin" + std::to_string(bin + 1));
    }
    return grid;
  }
  const auto count = Index(1 + parse_matrix(find_values(batch, "hrf.derivs = [", "]").at(0)).sum());
  const Eigen::VectorXd response = sample_response(grid.step, 32);
  MatrixXd functions(response.size(), 3);
  functions << response, response - sample_response(grid.step, 32, design::Hrf::canonical, 1),
      (response - sample_response(grid.step, 32, design::Hrf::canonical, 0, 1.01)) / 0.01;
  design::orthogonalise_columns(functions);
  grid.basis = functions.leftCols(count);
  grid.suffixes = {"", "_time", "_dispersion"};
  return grid;
}

std::vector<PackageModel::Column> convolve_condition(const design::Condition& condition, const SpmGrid& grid,
                                                     long scan_count) {
  MatrixXd heights = MatrixXd::Ones(std::ssize(condition.onsets), 1 + std::ssize(condition.modulators));
  for (Index m = 1; m < heights.cols(); ++m)
    heights.col(m) = Eigen::VectorXd::Map(condition.modulators[m - 1].values.data(), heights.rows());
  if (condition.orthogonalise) design::orthogonalise_columns(heights);
  if (std::ranges::count(condition.durations, 0.0) == heights.rows()) heights /= grid.step;
  std::vector<long> indices(scan_count);
  for (long scan = 0; scan < scan_count; ++scan) indices[scan] = scan * grid.resolution + grid.onset + 31;

  const Index basis_count = grid.basis.cols();
  MatrixXd columns(scan_count, heights.cols() * basis_count);
  for (Index term = 0; term < heights.cols(); ++term) {
    std::vector<double> signal(scan_count * grid.resolution + 128);
    for (Index event = 0; event < heights.rows(); ++event) {
      const long first = std::lround(condition.onsets[event] / grid.step) + 32;
      const long end =
          std::min(first + std::lround(condition.durations[event] / grid.step) + 1, std::ssize(signal));
      const double height = heights(event, term);
      for (long bin = std::max(first, 0L); bin < end; ++bin) signal[bin] += height;
    }
    for (Index b = 0; b < basis_count; ++b)
      columns.col(term * basis_count + b) = convolve_at(signal, grid.basis.col(b), indices);
    design::orthogonalise_columns(condition.orthogonalise
                                      ? columns.leftCols((term + 1) * basis_count)
                                      : columns.middleCols(term * basis_count, basis_count));
  }
  std::vector<PackageModel::Column> named;
  for (Index column = 0; column < columns.cols(); ++column) {
    EXPECT_FALSE(columns.col(column).isZero(0)) << "SPM mislabels the columns after an empty one";
    const Index term = column / basis_count;
    named.push_back({(term == 0 ? condition.name : condition.modulators[term - 1].name) +
                         grid.suffixes[column % basis_count],
                     columns.col(column)});
  }
  return named;
}

}  // namespace

std::vector<PackageModel> build_spm_models(const design::ParticipantDesign& design,
                                           const exports::Files& files) {
  const std::string batch = find_content(files, "_batch.m");
  const SpmGrid grid = read_grid(batch);
  const std::vector<std::string> stems = find_values(batch, "runs(end + 1).stem = '", "'");
  const std::vector<std::string> regressor_names = find_values(batch, "runs(end).regressor_names = {", "}");
  PackageModel model;
  Index row_count = 0;
  for (std::size_t session = 0; session < stems.size(); ++session) {
    model.runs.push_back(std::ranges::find(design.runs, stems[session], &design::RunDesign::stem) -
                         design.runs.begin());
    const auto scan_count = Index(design.runs[model.runs.back()].sampling.scan_count);
    std::vector<PackageModel::Column> columns;
    for (const design::Condition& condition :
         read_conditions(find_content(files, stems[session] + "_conditions.mat")))
      std::ranges::copy(convolve_condition(condition, grid, scan_count), std::back_inserter(columns));
    const MatrixXd regressors = parse_matrix(find_content(files, stems[session] + "_confounds.txt"));
    const std::vector<std::string> names = find_values(", " + regressor_names[session], ", '", "'");
    EXPECT_EQ(std::ssize(names), regressors.cols());
    for (Index column = 0; column < regressors.cols(); ++column)
      columns.push_back({names.at(column), regressors.col(column)});
    for (const auto& [name, values] : columns) {
      Eigen::VectorXd& padded =
          model.columns
              .emplace_back(PackageModel::Column{name, Eigen::VectorXd::Zero(row_count + scan_count)})
              .values;
      padded.tail(scan_count) = values;
    }
    row_count += scan_count;
  }
  for (PackageModel::Column& column : model.columns)
    column.values.conservativeResizeLike(Eigen::VectorXd::Zero(row_count));
  for (const std::string& contrast : find_values(batch, "con = struct('name', '", "\n"))
    model.contrasts.emplace_back(contrast.substr(0, contrast.find('\'')),
                                 parse_matrix(find_values(contrast, "[", "]").at(0)));
  return {model};
}

}  // namespace deltabold::test
