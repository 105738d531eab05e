#include "tests/support/real_config.hpp"

#include "tests/support/program.hpp"

namespace deltabold::test {

std::filesystem::path copy_real_config(const std::string& name, const TemporaryDirectory& directory,
                                       const std::string& extra_keys) {
  const std::string typical = "../../../shared/data/",
                    actual = std::filesystem::absolute(get_real_data_path(""));
  std::string text = read_file(get_source_directory() / "configs/real" / (name + ".yaml"));
  for (std::size_t at = text.find(typical); at != std::string::npos;
       at = text.find(typical, at + actual.size())) {
    text.replace(at, typical.size(), actual);
  }
  return directory.write_file(name + ".yaml", text + extra_keys);
}

}  // namespace deltabold::test
