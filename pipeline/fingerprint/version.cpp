#include "pipeline/fingerprint/version.hpp"

#include "pipeline/fingerprint/fingerprint.hpp"

namespace deltabold::pipeline {

std::string_view get_version() { return DELTABOLD_VERSION; }

const std::string& get_build_fingerprint() {
  static const std::string fingerprint = Fingerprint().add_file("/proc/self/exe").get_digest();
  return fingerprint;
}

}  // namespace deltabold::pipeline
