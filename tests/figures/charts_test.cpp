#include "deltabold/figures/charts.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "deltabold/core/missing.hpp"
#include "deltabold/core/random.hpp"
#include "deltabold/figures/text.hpp"
#include "tests/figures/markup.hpp"

namespace deltabold::test {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(Text, NumbersKeepThreeDigits) {
  for (const auto& [value, text] : std::vector<std::pair<double, std::string>>{{0.123456, "0.123"},
                                                                               {-12.349, "-12.3"},
                                                                               {9.996, "10.0"},
                                                                               {12345.6, "12346"},
                                                                               {-0.0, "0"},
                                                                               {3.14e-7, "3.14e-7"},
                                                                               {not_available, "n/a"}}) {
    EXPECT_EQ(figures::format_rounded_number(value), text);
  }
  EXPECT_EQ(figures::format_p_value(0.0504), "0.0504");
  EXPECT_EQ(figures::format_p_value(0.00019996), "0.00020");
}

TEST(Text, Base64MatchesRfc4648) {
  EXPECT_EQ(figures::encode_base64("f"), "Zg==");
  EXPECT_EQ(figures::encode_base64("fo"), "Zm8=");
  EXPECT_EQ(figures::encode_base64("foobar"), "Zm9vYmFy");
}

TEST(Text, LongLabelKeepsBothEndsAndWholeCharacters) {
  const std::string label = figures::truncate_text("éééééééééééééééééééééééü", 10, 40);
  EXPECT_THAT(label, testing::MatchesRegex("(é)+…(é)*ü"));
}

TEST(Plot, DotPositionMatchesAxisTicks) {
  Random random(1, "plots");
  for (int round = 0; round < 200; ++round) {
    const double size = std::pow(10, random.draw_uniform(-5, 6));
    const double offset = random.draw_normal(0, 3);
    figures::Sample sample{.ids = {"a", "b", "c", "d"}};
    for (int i = 0; i < 3; ++i) sample.values.push_back(size * (offset + i + random.draw_uniform()));
    sample.values.push_back(not_available);
    const std::string svg = figures::draw_plot(figures::make_dot_plot("", {}, {sample})).to_svg();

    std::vector<std::pair<double, double>> ticks;
    for (const std::string& tag : extract_delimited(svg, "<text", "</text>")) {
      const std::string label = tag.substr(tag.find('>') + 1);
      ticks.emplace_back(read_attribute(tag, "x"),
                         label.starts_with("−") ? -std::stod(label.substr(3)) : std::stod(label));
    }
    const std::vector<std::string> dots = extract_delimited(svg, "<circle", ">");
    ASSERT_GE(ticks.size(), 2);
    ASSERT_EQ(dots.size(), 3);
    for (std::size_t i = 0; i < dots.size(); ++i) {
      const double fraction = (sample.values[i] - ticks[0].second) / (ticks.back().second - ticks[0].second);
      EXPECT_NEAR(read_attribute(dots[i], "cx"), std::lerp(ticks[0].first, ticks.back().first, fraction),
                  0.1);  // pixels
    }
  }
}

TEST(Plot, HandlesEmptyConstantAndInfiniteData) {
  for (const std::vector<double>& values :
       {std::vector{not_available, not_available}, {0.0, 0.0}, {1e12, 1e12}, {1.0, HUGE_VAL}}) {
    for (const bool logarithmic : {false, true}) {
      const std::string svg = figures::draw_plot(figures::make_dot_plot("t", {.logarithmic = logarithmic},
                                                                        {{"s", {}, values, {"a", "b"}}}))
                                  .to_svg();
      EXPECT_THAT(svg, Not(testing::ContainsRegex("nan|inf")));
    }
  }
}

TEST(Plot, RegressionBandMatchesClosedForm) {
  // Anscombe's first set. The figures are statsmodels' prediction and mean_ci_upper at x = 14.
  figures::Plot plot;
  figures::add_regression(plot, {10, 8, 13, 9, 11, 14, 6, 4, 12, 7, 5},
                          {8.04, 6.95, 7.58, 8.81, 8.33, 9.96, 7.24, 4.26, 10.84, 4.82, 5.68}, {});
  EXPECT_NEAR(plot.series.at(1).y.back(), 10.001364, 1e-6);
  EXPECT_NEAR(std::ranges::max(plot.series.at(0).y), 11.579305, 1e-6);
}

TEST(Plot, EscapesMarkupInNames) {
  const std::string name = "<b>&\"";
  const std::string svg =
      figures::draw_plot(figures::make_dot_plot(name, {name}, {{name, {}, {1}, {name}}})).to_svg();
  EXPECT_THAT(svg, Not(HasSubstr("<b>")));
  EXPECT_EQ(find_labels(svg, "&#60;b&#62;&#38;&#34;").size(), 3);
}

}  // namespace
}  // namespace deltabold::test
