#include "deltabold/io/mat_file.hpp"

#include <gtest/gtest.h>
#include <sys/resource.h>

#include <csignal>

namespace deltabold::io {
namespace {

TEST(MatFile, IsNotTruncatedByFileSizeLimit) {
  const std::vector<std::pair<std::string, MatValue>> variables{
      {"x", MatValue::make_row(std::vector(1000, 0.5))}};
  EXPECT_GT(to_mat(variables).size(), 1000 * sizeof(double));

  rlimit typical{};
  getrlimit(RLIMIT_FSIZE, &typical);
  const rlimit small{4096, typical.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  EXPECT_ANY_THROW(to_mat(variables));
  setrlimit(RLIMIT_FSIZE, &typical);
  std::signal(SIGXFSZ, handler);
}

}  // namespace
}  // namespace deltabold::io
