#include "tests/support/files.hpp"

#include <cstdlib>

#include "deltabold/core/error.hpp"
#include "deltabold/io/file.hpp"

namespace deltabold::test {

namespace fs = std::filesystem;

fs::path get_reference_path(std::string_view relative) {
  return get_source_directory() / "tests/reference" / relative;
}

fs::path get_real_data_path(std::string_view relative) {
  const char* root = std::getenv("DELTABOLD_DATA");
  return (root != nullptr ? fs::path(root) : get_source_directory().parent_path() / "shared/data") / relative;
}

TemporaryDirectory::TemporaryDirectory() {
  std::string pattern = fs::temp_directory_path() / "deltabold-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make " + pattern);
  path_ = pattern;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path TemporaryDirectory::write_file(std::string_view relative, std::string_view text) const {
  fs::path file = path_ / relative;
  fs::create_directories(file.parent_path());
  io::write_file(file, text);
  return file;
}

std::string capture_input_error(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  ADD_FAILURE() << "no InputError was thrown";
  return {};
}

}  // namespace deltabold::test
