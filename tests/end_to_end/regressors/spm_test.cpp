#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "deltabold/core/text.hpp"
#include "tests/support/workspace.hpp"

namespace deltabold::test {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

/// The limit that the reference's own notes give; an independent implementation reached 5e-13.
constexpr double tolerance = 1e-9;

Json read_settings(const fs::path& directory) { return Json::parse(read_file(directory / "settings.json")); }

std::string make_config(const fs::path& directory) {
  const Json settings = read_settings(directory);
  Json dataset{{"events", directory / "run-{run}_events.tsv"}, {"tr", settings["tr"]}};
  for (const Json& run : settings["runs"]) {
    dataset["scans"].push_back(run["n_scans"]);
    if (!run["motion"].is_null()) dataset["confounds"] = directory / "run-{run}_motion.txt";
  }
  std::string events;
  for (const Json& condition : settings["conditions"]) {
    std::vector<std::string> modulators;
    for (const Json& modulator : condition["modulators"])
      modulators.push_back(fmt::format("{0}: {{value: {0}, order: {1}}}", modulator["column"].dump(),
                                       modulator["polynomial_order"].dump()));
    // Orthogonalisation is on by the preset alone.
    events += fmt::format("      {0}: {{where: trial_type == {0}, modulators: {{{1}}}{2}}}\n",
                          condition["name"].dump(), join_strings(modulators),
                          condition["orthogonalise"] ? "" : ", orthogonalise: false");
  }
  return fmt::format(
      "dataset: {}\ndesigns:\n  d:\n    events:\n{}first_level: {{preset: spm, hrf: {}, microtime: "
      "{{resolution: {}, onset: {}}}}}\n",
      dataset.dump(), events, settings["basis"].dump(), settings["microtime_resolution"].dump(),
      settings["microtime_onset"].dump());
}

class SpmDesign : public testing::TestWithParam<const char*> {};

TEST_P(SpmDesign, MatchesColumnByColumn) {
  const fs::path directory = get_reference_path("spm/design") / GetParam();
  const Workspace workspace;
  workspace.run_command(make_config(directory));
  const io::Table expected = io::read_table(directory / "X.tsv");
  std::size_t first_row = 0;
  for (int run = 1; first_row < expected.get_row_count(); ++run) {
    const io::Table actual = workspace.read_design(fmt::format("sub-01_run-{}", run));
    std::size_t column = 0;
    for (const std::string& name : expected.get_names()) {
      if (!name.starts_with(fmt::format("Sn({})", run))) continue;
      const std::vector<double> all = expected.get_numbers(name);
      EXPECT_THAT(actual.get_numbers(actual.get_names().at(column++)),
                  is_close_to({&all[first_row], &all[first_row] + actual.get_row_count()}, tolerance))
          << name;
    }
    EXPECT_EQ(column, actual.get_names().size());
    first_row += actual.get_row_count();
  }
}

INSTANTIATE_TEST_SUITE_P(Reference, SpmDesign,
                         testing::Values("01_impulses", "02_epochs_and_mixed", "03_one_modulator_orth_on",
                                         "04_one_modulator_orth_off", "05_four_modulators_orth_on",
                                         "06_four_modulators_orth_off", "07_microtime_time_derivative",
                                         "08_both_derivatives_quadratic", "09_runs_with_motion",
                                         "10_edge_onsets", "11_constant_modulator"),
                         [](const auto& test) { return test.param; });

TEST(SpmPreset, KeepsModulatorNameAfterConstantModulator) {
  const fs::path directory = get_reference_path("spm/design/12_quirk_degenerate_modulator_first");
  const Workspace workspace;
  workspace.run_command(make_config(directory));
  const io::Table spm = io::read_table(directory / "X.tsv"), actual = workspace.read_design("sub-01_run-1");
  // SPM moves the real regressor into the constant one's column.
  EXPECT_THAT(actual.get_numbers("a.value"),
              is_close_to(spm.get_numbers("Sn(1) axconstant^1*bf(1)"), tolerance));
  EXPECT_THAT(actual.get_numbers("b.value"), is_close_to(spm.get_numbers("Sn(1) bxzero^1*bf(1)"), tolerance));
  EXPECT_THAT(actual.get_numbers("zero"), testing::Each(0));
}

/// One impulse at time 0, on a grid of one bin per scan.
std::string write_impulse_study(const Workspace& workspace, double tr, std::size_t scans, double cutoff) {
  workspace.write_table("events.tsv", "onset duration\n0 0\n");
  return fmt::format(
      "dataset: {{events: events.tsv, tr: {}, scans: {}}}\ndesigns: {{d: {{events: {{e: {{}}}}}}}}\n"
      "first_level: {{preset: spm, high_pass: {}, microtime: {{resolution: 1, onset: 1}}}}",
      tr, scans, cutoff);
}

TEST(SpmPreset, GivesSpmResponseAtEveryStep) {
  const Json settings = read_settings(get_reference_path("spm/hrf"));
  ASSERT_EQ(settings["hrf"].size(), 7);
  for (const Json& set : settings["hrf"]) {
    std::vector<double> expected =
        io::read_table(get_reference_path("spm/hrf") / set["file"]).get_numbers("hrf");
    const double step = set["dt"];
    for (double& value : expected) value /= step;
    const Workspace workspace;
    workspace.run_command(write_impulse_study(workspace, step, expected.size(), 128));
    EXPECT_THAT(workspace.read_design().get_numbers("e"), is_close_to(expected, tolerance)) << step;
  }
}

TEST(SpmPreset, GivesSpmCosines) {
  const Json settings = read_settings(get_reference_path("spm/hrf"));
  ASSERT_EQ(settings["dct"].size(), 7);
  for (const Json& set : settings["dct"]) {
    const Workspace workspace;
    workspace.run_command(write_impulse_study(workspace, set["tr"], set["n_scans"], set["cutoff_seconds"]));
    const fs::path file = workspace / "out/designs/d/sub-01/sub-01_highpass.tsv";
    ASSERT_EQ(fs::exists(file), !set["file"].is_null());
    if (set["file"].is_null()) continue;
    const io::Table expected = io::read_table(get_reference_path("spm/hrf") / set["file"]),
                    actual = io::read_table(file);
    ASSERT_EQ(actual.get_names(), expected.get_names());
    for (const std::string& name : actual.get_names())
      EXPECT_THAT(actual.get_numbers(name), is_close_to(expected.get_numbers(name), tolerance));
  }
}

}  // namespace
}  // namespace deltabold::test
