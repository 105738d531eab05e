#include <map>

#include "deltabold/core/random.hpp"
#include "deltabold/core/text.hpp"
#include "deltabold/expr/evaluate.hpp"
#include "tests/support/workspace.hpp"

namespace deltabold::test {
namespace {

using expr::Expression;
constexpr double na = not_available;

std::vector<double> evaluate_source(const std::string& source) {
  const std::map<std::string, std::vector<std::string>> columns{{"x", {"1", "2", "n/a"}},
                                                                {"pair", {"AB", "CD", "AB"}},
                                                                {"my gain", {"10", "20", "30"}},
                                                                {"q.pe", {"0", "1", "2"}},
                                                                {"version", {"1.1", "1.10", "2"}}};
  expr::Scope scope{.row_count = 3, .first = {0, 0, 2}, .previous = {expr::no_row, 0, 1}};
  scope.find_column = [&](const std::string& name) {
    return columns.contains(name) ? std::optional(expr::to_column(columns.at(name))) : std::nullopt;
  };
  scope.list_names = [] { return std::vector<std::string>{"x", "pair"}; };
  scope.get_location = [](std::size_t row) { return SourceLocation{"events.tsv", int(row) + 2}; };
  return expr::evaluate_numbers(Expression(source, {"study.yaml", 7, 3}), scope);
}

TEST(Expression, FollowsUsualPrecedence) {
  const std::map<std::string, double> cases{{"1 + 2 * 3", 7},  {"-2^2", -4},        {"2^3^2", 512},
                                            {"2^-1", 0.5},     {"8 / 4 / 2", 1},    {"7 - 2 - 1", 4},
                                            {"not 1 == 2", 1}, {"1 or 0 and 0", 1}, {"max(1, 2) + .5e1", 7}};
  for (const auto& [source, expected] : cases) EXPECT_EQ(evaluate_source(source)[0], expected) << source;
}

TEST(Expression, ReadsColumnsTextAndOtherRows) {
  EXPECT_THAT(evaluate_source("`my gain` - q.pe"), is_close_to({10, 19, 28}, 0));
  EXPECT_THAT(evaluate_source("substr(pair, 2, 1) == \"B\""), is_close_to({1, 0, 1}, 0));
  EXPECT_THAT(evaluate_source("`my gain` - first(`my gain`)"), is_close_to({0, 10, 0}, 0));
  EXPECT_THAT(evaluate_source("previous(x)"), is_close_to({na, 1, 2}, 0));
  EXPECT_THAT(evaluate_source("mean(x)"), is_close_to({1.5, 1.5, 1.5}, 0));
}

TEST(Expression, PropagatesMissingValues) {
  for (const char* source : {"0 * x", "x ^ 0", "x == 1", "x != 1", "x < 9", "not x", "min(x, 0)", "max(0, x)",
                             "sign(x)", "if(x, 1, 1)"})
    EXPECT_TRUE(std::isnan(evaluate_source(source)[2])) << source;
  EXPECT_THAT(evaluate_source("if(missing(x), 0, x)"), is_close_to({1, 2, 0}, 0));
  EXPECT_THAT(evaluate_source("missing(x) or x == 1"), is_close_to({1, 0, 1}, 0));
}

TEST(Expression, ErrorsReportLocationAndRemedy) {
  const auto message = [](const std::string& source) {
    return capture_input_error([&] { evaluate_source(source); });
  };
  EXPECT_THAT(message("piar"), contains_substrings({"study.yaml:7:3", "piar", "pair"}));
  EXPECT_THAT(message("x = 1"), contains_substrings({"study.yaml:7:3", "=="}));
  EXPECT_THAT(message("pair + 1"), contains_substrings({"events.tsv:2", "AB"}));
  EXPECT_THAT(message("1 / (x - 2)"), contains_substrings({"events.tsv:3"}));
  EXPECT_THAT(message("sqr(x)"), contains_substrings({"unknown function", "sqrt"}));
  EXPECT_THAT(message(std::string(60, '(') + "1" + std::string(60, ')')), contains_substrings({"limit"}));
}

TEST(Expression, RejectsComparisonOfSpellingVariants) {
  EXPECT_THAT(capture_input_error([] { evaluate_source("pair == \"ab\""); }),
              contains_substrings({"events.tsv:2", "study.yaml:7:3", "fold(pair)", "exact(pair)"}));
  EXPECT_THAT(evaluate_source("fold(pair) == \"aB\""), is_close_to({1, 0, 1}, 0));
  EXPECT_THAT(evaluate_source("exact(pair) == \"ab\""), is_close_to({0, 0, 0}, 0));
  EXPECT_THAT(evaluate_source("pair == \"ab\" or pair == \"AB\""), is_close_to({1, 0, 1}, 0));
}

TEST(Expression, MarkerMatchesMissingCellsOfNumericColumn) {
  EXPECT_THAT(evaluate_source("x == \"None\""), is_close_to({0, 0, 1}, 0));
  EXPECT_THAT(evaluate_source("x != \"[]\""), is_close_to({1, 1, 0}, 0));
  EXPECT_THAT(evaluate_source("x == \"left\""), is_close_to({0, 0, na}, 0));
}

TEST(Expression, QuotedNumberMatchesOneNotation) {
  EXPECT_THAT(evaluate_source("x == \"01\""), is_close_to({1, 0, na}, 0));
  EXPECT_THAT(capture_input_error([] { evaluate_source("version == \"1.10\""); }),
              contains_substrings({"events.tsv:3", "exact(version)"}));
  EXPECT_THAT(evaluate_source("exact(version) == \"1.10\""), is_close_to({0, 1, 0}, 0));
  EXPECT_THAT(evaluate_source("version == 1.1"), is_close_to({1, 1, 0}, 0));
}

TEST(Expression, ContrastIsWeightedSum) {
  std::map<std::string, double> weights;
  for (const expr::Term& term : expr::extract_linear_terms(Expression("(a + b) / 2 - 3 * c + a")))
    weights[term.name] += term.weight;
  EXPECT_EQ(weights, (std::map<std::string, double>{{"a", 1.5}, {"b", 0.5}, {"c", -3}}));
  for (const char* source : {"a * b", "a + 1", "1 / a", "abs(a)"})
    EXPECT_THROW(expr::extract_linear_terms(Expression(source)), InputError) << source;
}

TEST(Expression, RandomSumsOfProductsEqualTheirArithmetic) {
  Random random(1, "sums");
  for (int repeat = 0; repeat < 300; ++repeat) {
    std::string source = "0";
    double expected = 0;
    for (std::size_t terms = random.draw_index(6); terms > 0; --terms) {
      const double a = random.draw_normal(), b = random.draw_uniform(1, 9);
      const bool subtract = random.chance(0.5), divide = random.chance(0.5);
      source += (subtract ? " - " : "+") + format_number(a) + (divide ? "/" : " * ") + format_number(b);
      expected += (subtract ? -1 : 1) * (divide ? a / b : a * b);
    }
    ASSERT_EQ(evaluate_source(source)[0], expected) << source;
  }
}

}  // namespace
}  // namespace deltabold::test
