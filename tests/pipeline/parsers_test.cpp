#include "tests/pipeline/parsers.hpp"

#include "deltabold/core/random.hpp"
#include "tests/support/program.hpp"

namespace deltabold::test {
namespace {

std::string mutate_bytes(std::string bytes, Random& random) {
  for (std::size_t edits = 1 + random.draw_index(3); edits > 0 && !bytes.empty(); --edits) {
    const std::size_t at = random.draw_index(bytes.size()), from = random.draw_index(bytes.size());
    const double kind = random.draw_uniform();
    if (kind < 0.5) {
      bytes[at] = kind < 0.2 ? char(random.draw_index(256)) : bytes[from];
    } else if (kind < 0.75) {
      bytes.erase(at, random.draw_index(8));
    } else {
      bytes.insert(at, bytes.substr(from, random.draw_index(8)));
    }
  }
  return bytes;
}

class Parser : public testing::TestWithParam<std::string> {};

TEST_P(Parser, AcceptsSeedsAndHandlesMutatedCopies) {
  int rejected = 0;
  for (const std::filesystem::path& seed :
       std::filesystem::directory_iterator(get_source_directory() / "tests/pipeline/seeds" / GetParam())) {
    const std::string bytes = read_file(seed);
    EXPECT_TRUE(try_parser(GetParam(), bytes)) << seed;
    Random random(1, seed.filename().string());
    for (int copy = 0; copy < 200; ++copy)
      ASSERT_NO_THROW(rejected += try_parser(GetParam(), mutate_bytes(bytes, random)) ? 0 : 1)
          << seed << copy;
  }
  EXPECT_GT(rejected, 0);
}

INSTANTIATE_TEST_SUITE_P(Each, Parser,
                         testing::Values("table", "expression", "config", "rules", "image", "bids"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace deltabold::test
