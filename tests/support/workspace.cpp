#include "tests/support/workspace.hpp"

#include <algorithm>
#include <cmath>

#include "deltabold/core/random.hpp"
#include "deltabold/io/nifti.hpp"

namespace deltabold::test {

std::string Workspace::run_command(const std::string& config, const std::string& command) const {
  return run_expecting_success({command, write_file("study.yaml", "output: out\n" + config)}).log;
}

std::string Workspace::expect_input_error(const std::string& config, const std::string& command) const {
  std::string log = run_expecting_error({command, write_file("study.yaml", "output: refused\n" + config)});
  EXPECT_FALSE(std::filesystem::exists(*this / "refused")) << log;
  return log;
}

void Workspace::write_table(const std::string& relative, std::string text) const {
  std::ranges::replace(text, ' ', '\t');
  write_file(relative, text);
}

void Workspace::write_bold(const std::string& relative, std::size_t scans, double tr) const {
  io::Grid grid{.space_code = 4};
  for (int axis = 0; axis < 3; ++axis) {
    grid.shape[axis] = 4;
    grid.affine[axis][axis] = 3;
  }
  Random random(1, relative);
  std::vector<float> values(grid.size() * scans);
  for (float& value : values) value = float(random.draw_normal(100, 1));
  io::ImageWriter image(write_file(relative, ""), grid, {scans, tr});
  image.write_volumes(values);
  image.close();
}

io::Table Workspace::read_design(const std::string& stem) const {
  return read_result("designs/d/" + stem.substr(0, stem.find('_')) + "/" + stem + "_design.tsv");
}

double compute_canonical_response(double seconds) {
  const auto compute_unscaled = [](double t) {
    return std::exp(-t) * (std::pow(t, 5) / 120 - std::pow(t, 15) / std::tgamma(16) / 6);
  };
  constexpr double peak_seconds = 4.99851;
  return seconds < 0 || seconds > 32 ? 0 : compute_unscaled(seconds) / compute_unscaled(peak_seconds);
}

std::vector<double> make_impulse_regressor(const std::vector<double>& onsets,
                                           const std::vector<double>& heights, std::size_t scans,
                                           double start, double tr) {
  std::vector<double> column(scans);
  for (std::size_t scan = 0; scan < scans; ++scan) {
    for (std::size_t i = 0; i < onsets.size(); ++i)
      column[scan] += (heights.empty() ? 1 : heights.at(i)) *
                      compute_canonical_response(start + double(scan) * tr - onsets[i]);
  }
  return column;
}

testing::Matcher<std::vector<double>> is_close_to(const std::vector<double>& expected, double tolerance) {
  std::vector<testing::Matcher<double>> each;
  each.reserve(expected.size());
  for (const double value : expected) each.emplace_back(testing::NanSensitiveDoubleNear(value, tolerance));
  return testing::ElementsAreArray(each);
}

testing::Matcher<std::string> contains_substrings(const std::vector<std::string>& parts) {
  std::vector<testing::Matcher<std::string>> each;
  each.reserve(parts.size());
  for (const std::string& part : parts) each.emplace_back(testing::HasSubstr(part));
  return testing::AllOfArray(each);
}

}  // namespace deltabold::test
