#include <bit>
#include <cmath>
#include <numeric>

#include "deltabold/core/parallel.hpp"
#include "deltabold/core/random.hpp"
#include "deltabold/core/text.hpp"
#include "tests/support/workspace.hpp"

namespace deltabold::test {
namespace {

TEST(Text, FoldsCaseUnicodeFormAndWhiteSpace) {
  EXPECT_EQ(fold_spelling("GAGNE\u0301"), "gagn\u00E9");
  EXPECT_EQ(fold_spelling("Stra\u00DFe"), "strasse");
  EXPECT_EQ(fold_spelling(" No\u00A0\tGo\u200B "), "nogo");
  EXPECT_EQ(fold_spelling("1  23"), "1 23");
  EXPECT_NE(fold_spelling("gagne"), fold_spelling("gagn\u00E9"));
}

TEST(Text, FindsFirstInvalidUtf8Byte) {
  EXPECT_EQ(find_invalid_utf8("gagn\u00E9 \U0001F600"), std::nullopt);
  for (std::size_t offset = 0; offset < 20; ++offset) {
    // Latin-1, an overlong form, a surrogate and a truncated sequence.
    for (const char* invalid : {"\xE9 and more text", "\xC0\xAF", "\xED\xA0\x80", "\xE2\x82"})
      EXPECT_EQ(find_invalid_utf8(std::string(offset, 'x') + invalid), offset);
  }
}

TEST(Numbers, RoundTripExactly) {
  Random random(1, "numbers");
  for (int i = 0; i < 5000; ++i) {
    const auto value = std::bit_cast<double>(random.draw_bits());
    if (std::isnormal(value)) {
      ASSERT_EQ(parse_number(format_number(value)), value);
    }
  }
}

TEST(Numbers, RejectTrailingTextAndNonFiniteValues) {
  EXPECT_EQ(parse_number("+1.5e2"), 150);
  for (const char* text : {"", "1.5s", "0x10", "inf", "nan", "1e999", "1,5", "--1"})
    EXPECT_FALSE(parse_number(text)) << text;
}

TEST(NaturalOrder, ComparesDigitRunsByValue) {
  std::vector<std::string> names{"run-10", "run-2", "a", "run-01"};
  std::ranges::sort(names, is_natural_less);
  EXPECT_THAT(names, testing::ElementsAre("a", "run-01", "run-2", "run-10"));
}

TEST(Random, DependsOnSeedNameAndIndexOnly) {
  const std::uint64_t first = Random(1, "a", 2).draw_bits();
  EXPECT_EQ(Random(1, "a", 2).draw_bits(), first);
  EXPECT_NE(Random(2, "a", 2).draw_bits(), first);
  EXPECT_NE(Random(1, "b", 2).draw_bits(), first);
  EXPECT_NE(Random(1, "a", 3).draw_bits(), first);
}

TEST(Random, SampleMomentsMatchDistributions) {
  Random random(1, "moments");
  constexpr int draws = 40'000;
  double normal = 0, squares = 0, gamma = 0;
  for (int i = 0; i < draws; ++i) {
    const double z = random.draw_normal();
    normal += z / draws;
    squares += z * z / draws;
    gamma += random.draw_gamma(0.5, 2) / draws;
  }
  // Four standard errors each.
  EXPECT_NEAR(normal, 0, 0.02);
  EXPECT_NEAR(squares, 1, 0.03);
  EXPECT_NEAR(gamma, 1, 0.03);
}

TEST(ParallelLoop, VisitsEachIndexOnceAndRethrowsLowestIndexError) {
  std::vector<int> visits(1000);
  run_with_threads(4, [&] { run_parallel_loop(visits.size(), [&](std::size_t i) { ++visits[i]; }); });
  EXPECT_THAT(visits, testing::Each(1));
  const auto throw_from_index_seven = [](std::size_t i) {
    if (i >= 7) throw InputError("invalid_value", {"file"}, "at " + std::to_string(i) + ".", "none");
  };
  EXPECT_THAT(capture_input_error([&] { run_parallel_loop(500, throw_from_index_seven); }),
              contains_substrings({"at 7."}));
}

TEST(ErrorCollector, ListsAllErrorsWithLocationAndRemedy) {
  ErrorCollector errors;
  errors.try_action([] { throw InputError("invalid_value", {"a.tsv", 3}, "first", "mend it"); });
  errors.add_error({"invalid_value", {"b.yaml", 4, 5}, "second", "remove it"});
  EXPECT_THAT(capture_input_error([&] { errors.throw_errors(); }),
              contains_substrings({"a.tsv:3: first", "mend it", "b.yaml:4:5: second", "remove it"}));
}

}  // namespace
}  // namespace deltabold::test
