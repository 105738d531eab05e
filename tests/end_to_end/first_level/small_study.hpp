#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "deltabold/core/random.hpp"
#include "tests/end_to_end/first_level/maps.hpp"
#include "tests/support/program.hpp"

namespace deltabold::test {

inline const io::Grid grid{{10, 9, 8}, {{{3, 0, 0, -15}, {0, 3, 0, -12}, {0, 0, 3, -9}}}};
inline const std::size_t active_voxel = grid.get_index({4, 4, 4}), inactive_voxel = grid.get_index({6, 5, 3}),
                         outside_voxel = grid.get_index({0, 4, 4});
inline constexpr std::size_t scans = 100;
inline constexpr int trials = 8;

/// The canonical response at a peak of 1.
inline double compute_response(double t) {
  return t <= 0 ? 0
                : std::exp(-t) * (std::pow(t, 5) / std::tgamma(6) - std::pow(t, 15) / std::tgamma(16) / 6) /
                      0.175441;
}

/// Further keys for each section of the config.
struct Keys {
  std::string first_level, dataset, design, top;
  std::string bold = "sub-{subject}_run-{run}.nii.gz";
};

/// Two runs at a TR of 2 s. The brain is all but the two lowest planes of x. In one voxel, trial k
/// of event `a` raises the signal by 2 + k * `growth` percent.
class FirstLevel : public testing::Test {
 protected:
  FirstLevel() {
    for (const int run : {1, 2}) {
      write_events("01", run, true);
      write_bold("01", run, simulate_run(run));
    }
  }

  static std::vector<float> simulate_run(int run, double noise = 1, double growth = 0) {
    Random random(1, "bold", run);
    std::vector<float> values(grid.size() * scans);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::size_t voxel = i % grid.size(), scan = i / grid.size();
      double percent = 0;
      for (int k = 0; k < trials && voxel == active_voxel; ++k)
        percent += (2 + k * growth) * compute_response(2.0 * scan + 1 - (6 + 23 * k));
      values[i] = static_cast<float>(
          random.draw_normal(grid.get_voxel(voxel)[0] < 2 ? 20 : 500 * run * (1 + percent / 100), noise));
    }
    return values;
  }

  void write_events(const std::string& subject, int run, bool with_b) const {
    std::string text = "onset\tduration\ttrial_type\n";
    for (int k = 0; k < trials; ++k) {
      text += fmt::format("{}\t0\ta\n", 6 + 23 * k);
      if (with_b) text += fmt::format("{}\t0\tb\n", 12 + 23 * k + 3 * (k % 3));
    }
    temporary_directory.write_file(fmt::format("sub-{}_run-{}.tsv", subject, run), text);
  }

  std::filesystem::path write_bold(const std::string& subject, int run, const std::vector<float>& values,
                                   const io::Grid& on = grid) const {
    std::filesystem::path file = temporary_directory / fmt::format("sub-{}_run-{}.nii.gz", subject, run);
    io::write_image(file, on, values);
    return file;
  }

  std::vector<std::string> make_command(const Keys& keys = {}, std::vector<std::string> options = {}) const {
    const std::filesystem::path config = temporary_directory.write_file(
        "study.yaml", fmt::format(R"(
dataset: {{events: "sub-{{subject}}_run-{{run}}.tsv", bold: "{}", tr: 2, start_time: 1, {}}}
output: out
first_level: {{{}}}
{}
designs:
  main:
    events: {{a: {{where: trial_type == "a"}}, b: {{where: trial_type == "b"}}}}
    {}
)",
                                  keys.bold, keys.dataset, keys.first_level, keys.top, keys.design));
    options.insert(options.begin(), {"first-level", config, "--verbose"});
    return options;
  }

  std::filesystem::path get_map_file(const std::string& contrast, const std::string& stat) const {
    return get_statmap_path(temporary_directory / "out", "main", contrast, stat);
  }
  std::vector<float> read_map(const std::string& contrast, const std::string& stat) const {
    return read_image_values(get_map_file(contrast, stat));
  }
  nlohmann::json read_sidecar(const std::string& contrast) const {
    return nlohmann::json::parse(
        read_file(get_map_file(contrast, "z").replace_extension().replace_extension(".json")));
  }
  std::filesystem::path get_subject_path(const std::string& name) const {
    return temporary_directory / "out/designs/main/sub-01" / name;
  }

  TemporaryDirectory temporary_directory;
};

}  // namespace deltabold::test
