#pragma once

#include <gmock/gmock.h>

#include <memory>
#include <string>
#include <vector>

#include "deltabold/analysis/fit/model_values.hpp"

namespace deltabold::analysis {

/// Chooses the first of two options with the log odds `bias`, so that its fit has a closed form.
class BiasAgent : public learning::Agent {
 public:
  explicit BiasAgent(const learning::Real& bias) : bias_(bias) {}
  learning::Prediction predict(const learning::Trial&) override { return {.values = {bias_, 0.0}}; }
  std::vector<learning::Real> learn(const learning::Trial& trial) override {
    return {bias_ + trial.response};
  }

 private:
  learning::Real bias_;
};

/// Each subject has `trial_count` trials, and chooses the first option on `first_option_counts` of them.
inline ModelSpec make_bias_spec(const std::vector<int>& first_option_counts, int trial_count = 10) {
  ModelSpec spec{.name = "m", .location = {"study.yaml", 3}, .method = learning::Method::ml};
  spec.model = {
      .name = "bias",
      .parameters = {{.name = "bias", .low = -50, .high = 50}},
      .signals = {{"shifted"}},
      .surface = learning::Surface::convex,
      .start = [](auto values, const learning::Trials&) { return std::make_unique<BiasAgent>(values[0]); }};
  for (const int count : first_option_counts) {
    learning::Trials& trials = spec.trials.by_subject.emplace_back();
    for (int trial = 0; trial < trial_count; ++trial) trials.push_back({trial < count ? 0.0 : 1.0, {1, 2}});
    spec.given.push_back({not_available});
  }
  return spec;
}

/// A subject for each character of `labels`. Equal characters are sessions of one participant.
inline std::vector<SubjectId> make_subject_ids(const std::string& labels) {
  std::vector<SubjectId> subjects;
  subjects.reserve(labels.size());
  for (const char label : labels) {
    const std::string id = std::string("sub-") + label;
    subjects.push_back({id, id + "_ses-" + std::to_string(subjects.size())});
  }
  return subjects;
}

/// Row i is at line i + 2 of data.tsv. Of two columns with the same name, the first is read.
inline expr::Scope make_column_scope(const NamedValues& columns) {
  const std::size_t row_count = columns.front().second.size();
  return {.row_count = row_count,
          .find_column = [columns](const std::string& name) -> std::optional<expr::Column> {
            for (const auto& column : columns) {
              if (column.first == name) return expr::to_column(column.second);
            }
            return std::nullopt;
          },
          .list_names = [] { return std::vector<std::string>(); },
          .get_location =
              [](std::size_t row) {
                return SourceLocation{"data.tsv", int(row) + 2};
              },
          .excluded_from_summaries = std::vector<bool>(row_count)};
}

/// Matches a callable that throws an InputError with one diagnostic of this kind and location.
inline auto throws_input_error(const std::string& kind, const SourceLocation& location) {
  return testing::Throws<InputError>(testing::Property(
      &InputError::get_errors,
      testing::ElementsAre(testing::AllOf(testing::Field(&Diagnostic::kind, kind),
                                          testing::Field(&Diagnostic::location, location)))));
}

}  // namespace deltabold::analysis
