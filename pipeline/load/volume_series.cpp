#include "pipeline/load/volume_series.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <charconv>
#include <regex>
#include <set>

#include "deltabold/core/error.hpp"

namespace deltabold::pipeline {
namespace {

namespace fs = std::filesystem;
using Numbers = std::vector<std::int64_t>;

constexpr std::string_view digits = "0123456789";

std::string remove_digits(std::string name) {
  std::erase_if(name, [](char c) { return digits.find(c) != std::string_view::npos; });
  return name;
}

/// Of each name, the first number that is not the same in all. One too long to read is 0.
Numbers find_first_varying_numbers(const std::vector<fs::path>& files) {
  // A time of day, such as 14-23-59, is one number.
  static const std::regex time(R"((\d\d)[-:.]([0-5]\d)[-:.]([0-5]\d)(?!\d))");
  std::vector<std::string> names;
  names.reserve(files.size());
  for (const fs::path& file : files) names.push_back(std::regex_replace(file.string(), time, "$1$2$3"));
  const std::string_view first = names[0];
  std::size_t same = first.size();
  for (const std::string& name : names)
    same = std::min<std::size_t>(same, std::ranges::mismatch(first, name).in1 - first.begin());
  const std::size_t start = first.substr(0, same).find_last_not_of(digits) + 1;
  Numbers numbers;
  for (const std::string& name : names)
    std::from_chars(name.data() + start, name.data() + name.size(), numbers.emplace_back());
  return numbers;
}

/// From each number to the next, or in seconds if all are times of day such as 142359.
Numbers compute_steps(Numbers numbers) {
  const auto is_time = [](std::int64_t n) { return n >= 10'000 && n % 100 < 60 && n / 100 % 100 < 60; };
  if (std::ranges::all_of(numbers, is_time)) {
    for (std::int64_t& n : numbers) n = n / 10'000 * 3600 + n / 100 % 100 * 60 + n % 100;
  }
  Numbers steps;
  for (std::size_t i = 1; i < numbers.size(); ++i) steps.push_back(numbers[i] - numbers[i - 1]);
  return steps;
}

void require_unbroken(const std::vector<fs::path>& files) {
  const Numbers numbers = find_first_varying_numbers(files), steps = compute_steps(numbers);
  Numbers sorted = steps;
  std::ranges::sort(sorted);
  const std::int64_t typical = sorted[(sorted.size() - 1) / 2];
  // Irregular numbers, such as times to the millisecond, cannot show a gap.
  const bool is_regular = typical > 0 && 2 * std::ranges::count(steps, typical) > std::ssize(steps);
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (steps[i] == 0 && numbers[i] + numbers.back() > 0) {
      throw InputError(
          "ambiguous_file", {files[i + 1]},
          fmt::format("this series is numbered twice over, from {} to {}, as several runs or echoes are",
                      files.front().string(), files.back().string()),
          "narrow dataset.bold to one series, with {run} for the run's number; or merge the volumes into one "
          "4D file");
    }
    if (!is_regular || steps[i] <= typical || steps[i] % typical != 0) continue;
    throw InputError(
        "missing_file", {files[i + 1]},
        fmt::format("the series skips from {} to this file, which would shift all later scans in time",
                    files[i].filename().string()),
        "restore the missing volumes, or narrow dataset.bold to one run's files");
  }
}

}  // namespace

std::vector<fs::path> resolve_volume_series(std::vector<fs::path> files) {
  const std::set<fs::path> all(files.begin(), files.end());
  std::erase_if(files, [&](const fs::path& file) {
    const fs::path data = boost::replace_last_copy(file.string(), ".hdr", ".img");
    return data != file && all.contains(data);
  });
  for (const fs::path& file : files) {
    if (remove_digits(file) == remove_digits(files[0])) continue;
    throw InputError(
        "ambiguous_file", {file},
        fmt::format("this file and {} fit one run, but are not numbered alike", files[0].string()),
        "narrow dataset.bold to one 4D file, or to one series of 3D files");
  }
  if (files.size() > 1) require_unbroken(files);
  return files;
}

}  // namespace deltabold::pipeline
