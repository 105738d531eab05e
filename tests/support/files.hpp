#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace deltabold::test {

std::filesystem::path get_source_directory();
std::filesystem::path get_program_path();

/// A file under tests/reference: synthetic inputs, and what an independent program made of them.
std::filesystem::path get_reference_path(std::string_view relative);

/// A file of real data, which lives outside the repository: $DELTABOLD_DATA, or ../shared/data.
std::filesystem::path get_real_data_path(std::string_view relative);

#define SKIP_WITHOUT(path) \
  if (!std::filesystem::exists(path)) GTEST_SKIP() << (path) << " is absent"

/// An empty folder that is removed with the object.
class TemporaryDirectory {
 public:
  TemporaryDirectory();
  ~TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;

  const std::filesystem::path& get_path() const { return path_; }
  std::filesystem::path operator/(std::string_view relative) const { return path_ / relative; }
  /// Writes `text` to a file, making its folders, and returns its path.
  std::filesystem::path write_file(std::string_view relative, std::string_view text) const;

 private:
  std::filesystem::path path_;
};

/// The message of the InputError that `action` throws. Fails the test if there is none.
std::string capture_input_error(const std::function<void()>& action);

}  // namespace deltabold::test
