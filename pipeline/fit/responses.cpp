#include "pipeline/fit/responses.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "deltabold/core/text.hpp"
#include "pipeline/fit/input_values.hpp"
#include "pipeline/fit/option_sets.hpp"
#include "pipeline/load/trials.hpp"

namespace deltabold::pipeline {
namespace {

using expr::Value;
using learning::Response;
using learning::Trial;

constexpr std::size_t max_option_count = 100;

/// A number that is not positive, a code such as 99, a text among numbers, or a word or sign for a miss.
bool is_likely_miss_code(const Value& value, const Labels& labels) {
  static const std::set<std::string> words{"none", "miss", "missed",  "missing",  "omission", "omitted",
                                           "late", "slow", "tooslow", "too_slow", "no_resp",  "nr",
                                           "n.a.", ".",    "-",       "--",       "?"};
  const std::size_t number_count = std::ranges::count_if(labels.get_values(), &Value::is_number);
  if (!value.is_number())
    return 2 * number_count > labels.get_values().size() || words.contains(fold_spelling(value.text));
  return value.number <= 0 || (value.get_label().find_first_not_of('9') == std::string::npos &&
                               labels.get_code({value.number - 1}) == 0);
}

class ResponseReader {
 public:
  ResponseReader(const Study& study, const learning::Model& model, const SourceLocation& location,
                 ModelTrials& result)
      : study_(study), model_(model), location_(location), result_(result) {}

  void read_choices() {
    const InputValues response =
        require_input(study_, get_response_name(study_, study_.subjects.front(), model_), model_, location_);
    if (model_.response == Response::go) return read_go(response);
    if (model_.response == Response::time) return read_time(response);
    const std::vector<InputValues> options =
        model_.response == Response::any_options ? find_options() : std::vector<InputValues>();
    if (options.empty()) return read_label(response);
    read_labelled_choices(options, response);
  }

 private:
  std::vector<InputValues> find_options() const {
    std::vector<InputValues> options;
    while (std::optional<InputValues> option = find_input(study_, get_option_name(options.size() + 1)))
      options.push_back(std::move(*option));
    if (options.size() == 1) require_input(study_, get_option_name(2), model_, location_);
    return options;
  }

  void read_go(const InputValues& response) {
    visit_answered_trials(study_, result_, [&](std::size_t subject, std::size_t index, Trial& trial) {
      trial.options = {0, 1};
      trial.response = response.require_value(subject, index).number;
      if (trial.response == 0 || trial.response == 1) return;
      throw response.make_error(subject, index, ", not 1 or 0",
                                "recode it under trials, as in go: not missing(response_time)");
    });
  }

  void read_time(const InputValues& response) {
    double slowest = 0;
    visit_answered_trials(study_, result_, [&](std::size_t subject, std::size_t index, Trial& trial) {
      trial.response = response.require_value(subject, index).number;
      slowest = std::max(slowest, trial.response);
      if (trial.response >= 0) return;
      throw response.make_error(subject, index, ", not a response time",
                                "if it marks a missed trial, add it to trials.missed");
    });
    if (slowest == 0 || slowest > 30) return;
    throw InputError("invalid_value", location_,
                     fmt::format("rt_ms is never above {}, so it seems to be in seconds", slowest),
                     "multiply it under trials, as in rt_ms: 1000 * response_time");
  }

  /// Without option columns, the options are those listed, or else the labels that are chosen together.
  void read_label(const InputValues& response) {
    const std::vector<std::string>& listed = study_.config.trials.options;
    const Labels labels = encode_labels({&response, 1}, listed);
    set_option_labels({&response, 1}, labels);
    const bool has_two_options = model_.response == Response::two_options;
    std::vector<int> all_options = labels.get_codes();
    if (labels.has_identity_codes() && (has_two_options || all_options.size() < 2)) all_options = {1, 2};
    const bool is_inferred = listed.empty() && !has_two_options && all_options.size() > 2;
    const learning::OptionSets option_sets = is_inferred
                                                 ? find_option_sets(study_, model_, response, labels, result_)
                                                 : learning::OptionSets{{all_options}};

    if (listed.empty()) reject_outlier_labels(response, labels, option_sets);
    for (const std::vector<int>& options : option_sets.sets) {
      if (is_inferred && options.empty()) continue;
      if (options.size() >= 2 && options.size() <= (has_two_options ? 2 : max_option_count)) continue;
      throw InputError(
          "invalid_value",
          response.expression.get_location().file.empty() ? location_ : response.expression.get_location(),
          fmt::format("{} takes {} options, but {} has the labels {}", model_.name,
                      has_two_options ? "2" : fmt::format("2 to {}", max_option_count), response.name,
                      format_truncated_list(labels.get_names())),
          "list the options under trials.options, and add the labels that mark a missed trial to "
          "trials.missed");
    }
    visit_offers(option_sets, [&](std::size_t subject, std::size_t index, Trial& trial,
                                  const std::vector<int>& options) {
      const auto chosen = std::ranges::find(options, response.get_code(labels, subject, index));
      if (options.empty()) {
        throw response.make_error(
            subject, index,
            ", which is never chosen in the same block as most other labels, so it is not clear "
            "what was on offer with it",
            "give each trial's options as option1, option2 and so on under trials; if all labels "
            "were always on offer, list them under trials.options");
      }
      if (chosen == options.end()) {
        throw response.make_error(
            subject, index, ", but the options are 1 and 2",
            "if it marks a missed trial, add it to trials.missed; otherwise list the labels "
            "under trials.options");
      }
      trial.options = options;
      trial.response = double(chosen - options.begin());
    });
    if (option_sets.unchosen_count > 0) {
      result_.notes.push_back(
          fmt::format("sets of options that are smaller than usual are filled with {} that were never chosen",
                      option_sets.unchosen_count));
    }
    if (option_sets.sets.size() > 1) {
      result_.notes.push_back(
          fmt::format("the labels of {} form {} sets that are never chosen in the same block; a trial offers "
                      "only the set of its chosen label",
                      response.name, std::set(option_sets.sets.begin(), option_sets.sets.end()).size()));
    } else if (!labels.has_identity_codes()) {
      result_.notes.push_back(
          fmt::format("the options are, in order, {}", format_truncated_list(labels.get_names())));
    }
  }

  void set_option_labels(std::span<const InputValues> inputs, const Labels& labels) {
    learning::LabelSet& set = result_.label_sets.front() = make_label_set("option", inputs, labels);
    set.is_exact = set.is_exact || !study_.config.trials.options.empty();
  }

  /// Visits each answered trial with its options. Offers without `set_indices` have one set for all trials.
  template <class Visitor>
  void visit_offers(const learning::OptionSets& option_sets, Visitor visit) {
    std::vector<std::size_t> next_records{0};
    for (const Subject& subject : study_.subjects)
      next_records.push_back(next_records.back() + std::ranges::count(subject.trials.missed, false));
    visit_answered_trials(study_, result_, [&](std::size_t subject, std::size_t index, Trial& trial) {
      visit(subject, index, trial,
            option_sets.set_indices.empty() ? option_sets.sets.front()
                                            : option_sets.get_options(next_records[subject]++));
    });
  }

  /// The first input that follows the response and has a value; NaN if there is none.
  double get_outcome(const Trial& trial) const {
    for (std::size_t index = 0; index < model_.inputs.size(); ++index) {
      if (model_.inputs[index].follows_response() && !std::isnan(trial.inputs[index]))
        return trial.inputs[index];
    }
    return not_available;
  }

  /// A typing error or a code for a miss would otherwise become one more option, beyond two.
  void reject_outlier_labels(const InputValues& response, const Labels& labels,
                             const learning::OptionSets& option_sets) {
    struct Use {
      std::size_t subject = 0;
      std::size_t index = 0;
      std::size_t count = 0;
      std::size_t outcome_count = 0;
      /// Up to two distinct values.
      std::set<double> outcomes;
    };
    std::map<const std::vector<int>*, std::map<int, Use>> uses_by_offer;
    visit_offers(option_sets, [&](std::size_t subject, std::size_t index, const Trial& trial,
                                  const std::vector<int>& options) {
      if (options.size() <= 2 || options.size() > max_option_count) return;
      Use& use = uses_by_offer[&options]
                     .try_emplace(response.get_code(labels, subject, index), Use{subject, index})
                     .first->second;
      ++use.count;
      const double outcome = get_outcome(trial);
      if (std::isnan(outcome)) return;
      ++use.outcome_count;
      if (use.outcomes.size() < 2) use.outcomes.insert(outcome);
    });
    std::map<std::size_t, std::size_t> set_counts_by_size;
    for (const std::vector<int>& options : option_sets.sets) ++set_counts_by_size[options.size()];
    for (const auto& [options, uses] : uses_by_offer) {
      // A stray label makes its set larger than most others.
      const bool has_typical_size =
          option_sets.sets.size() > 2 && 2 * set_counts_by_size[options->size()] > option_sets.sets.size();
      const bool has_varying_outcomes =
          std::ranges::any_of(uses, [](const auto& entry) { return entry.second.outcomes.size() > 1; });
      Use total;
      for (const auto& [code, use] : uses) {
        total.count += use.count;
        total.outcome_count += use.outcome_count;
      }
      for (const auto& [code, use] : uses) {
        const Value& value = response.by_subject[use.subject][use.index];
        const bool lacks_outcomes = use.outcome_count == 0 && total.outcome_count > 0;
        const bool is_miss_like = lacks_outcomes || is_likely_miss_code(value, labels);
        if (has_typical_size && !is_miss_like) continue;
        // A label that looks like a miss must be more common to pass.
        if (double(use.count) > (is_miss_like ? 0.5 : 0.1) / double(uses.size()) * double(total.count)) {
          if (is_miss_like && has_varying_outcomes && use.outcomes.size() < 2) {
            study_.add_warning(
                {"possible_miss_code", location_,
                 fmt::format("the {} \"{}\" is taken for an option, but its outcome never varies",
                             response.name, value.get_label()),
                 "if it marks a missed trial, add it to trials.missed; otherwise list all options under "
                 "trials.options"});
          }
          continue;
        }
        throw response.make_error(
            use.subject, use.index,
            fmt::format(" on only {} of {} trials, among the labels {}", use.count, total.count,
                        format_truncated_list(labels.get_names())),
            std::string(
                "correct it; if it marks a missed trial, add it to trials.missed; if it is an option, ") +
                (option_sets.sets.size() > 1
                     ? "give each trial's options as option1, option2 and so on under trials"
                     : "list them all under trials.options"));
      }
    }
  }

  /// Whether `choice` holds texts that name one of each trial's options, and so cannot be positions.
  static bool has_option_labels(const std::vector<InputValues>& options, const InputValues& response,
                                const Labels& labels) {
    if (std::ranges::any_of(labels.get_values(), &Value::is_number)) return false;
    for (std::size_t subject = 0; subject < response.by_subject.size(); ++subject) {
      for (std::size_t index = 0; index < response.by_subject[subject].size(); ++index) {
        const Value& value = response.by_subject[subject][index];
        const auto is_chosen = [&](const InputValues& option) {
          return option.by_subject[subject][index] == value;
        };
        if (!value.is_missing() && std::ranges::none_of(options, is_chosen)) return false;
      }
    }
    return true;
  }

  /// For positions that are not written as 1, 2 and so on, and are taken in natural order.
  void check_positions(std::size_t option_count, const InputValues& response, const Labels& positions) {
    if (positions.get_names().size() != option_count) {
      throw InputError("invalid_value", location_,
                       fmt::format("choice is a position among {} options, but has the labels {}",
                                   option_count, format_truncated_list(positions.get_names())),
                       "if it is the option's label, give it as `chosen`; if a label marks a missed trial, "
                       "add it to trials.missed");
    }
    const std::string note = fmt::format("option1, option2 and so on are chosen by {}, in that order",
                                         format_truncated_list(positions.get_names()));
    result_.notes.push_back(note);
    const std::string first = to_lower(positions.get_names().front());
    if (positions.get_values().front().is_number() || first == "left" || first == "l") return;
    study_.add_warning(
        {"uncertain_positions",
         response.expression.get_location().file.empty() ? location_ : response.expression.get_location(),
         "by alphabetical order, " + note,
         fmt::format("give the position under trials, as in choice: if({} == \"{}\", 1, 2)",
                     response.expression.get_source(), positions.get_names().front())});
  }

  /// The options vary by trial, and the response is the label or the position of one of them.
  void read_labelled_choices(const std::vector<InputValues>& options, const InputValues& response) {
    const Labels labels = encode_labels(options, study_.config.trials.options);
    const Labels positions = encode_labels({&response, 1});
    set_option_labels(options, labels);
    const bool by_label = response.name == "chosen" || has_option_labels(options, response, positions);
    if (!by_label && !positions.has_identity_codes()) check_positions(options.size(), response, positions);
    visit_answered_trials(study_, result_, [&](std::size_t subject, std::size_t index, Trial& trial) {
      const int chosen = (by_label ? labels : positions).get_code(response.require_value(subject, index));
      for (std::size_t position = 0; position < options.size(); ++position) {
        if (options[position].by_subject[subject][index].is_missing()) continue;
        const int label = options[position].get_code(labels, subject, index);
        if (std::ranges::count(trial.options, label) > 0) {
          throw options[position].make_error(subject, index, ", like another option of this trial",
                                             "give each option a distinct label");
        }
        if (chosen == (by_label ? label : int(position) + 1)) trial.response = double(trial.options.size());
        trial.options.push_back(label);
      }
      // A forced choice updates the model's state, but is not scored.
      trial.scored = trial.options.size() > 1;
      if (!trial.is_missed()) return;
      throw response.make_error(subject, index, ", which is not on offer on this trial",
                                "give `choice` for a position from 1 or `chosen` for a label; if it marks a "
                                "missed trial, add it to trials.missed");
    });
  }

  const Study& study_;
  const learning::Model& model_;
  const SourceLocation& location_;
  ModelTrials& result_;
};

}  // namespace

std::string get_option_name(std::size_t number) { return fmt::format("option{}", number); }

void read_responses(const Study& study, const learning::Model& model, const SourceLocation& location,
                    ModelTrials& trials) {
  ResponseReader(study, model, location, trials).read_choices();
}

void require_fixed_options(const Study& study, const learning::Model& model, ModelTrials& trials) {
  const std::optional<InputValues> first = find_input(study, get_option_name(1));
  if (!first || get_response_name(study, study.subjects.front(), model) == "chosen") return;
  std::map<std::pair<std::size_t, std::vector<double>>, Value> known;
  visit_answered_trials(study, trials, [&](std::size_t subject, std::size_t index, const Trial& trial) {
    const Value& value = first->by_subject[subject][index];
    if (known.try_emplace({subject, model.get_labels(trial)}, value).first->second == value) return;
    throw first->make_error(
        subject, index,
        fmt::format(
            " and differs from an earlier trial, but {} requires the same two options in the same positions",
            model.name),
        "give `pair` and a `choice` that follows the stimulus, with option1 and option2 in a fixed order");
  });
}

}  // namespace deltabold::pipeline
