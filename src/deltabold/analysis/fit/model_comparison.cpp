#include "deltabold/analysis/fit/model_comparison.hpp"

#include <algorithm>

#include "deltabold/learning/run.hpp"
#include "deltabold/learning/selection.hpp"
#include "deltabold/stats/classical.hpp"

namespace deltabold::analysis {
namespace {

using Candidates = std::vector<const FittedModel*>;

std::vector<std::size_t> list_scored_trials(const ModelSpec& spec, std::size_t subject) {
  std::vector<std::size_t> scored;
  learning::score_trials(spec.model, std::vector<learning::Real>(spec.model.parameters.size()),
                         spec.trials.by_subject[subject],
                         [&](std::size_t trial, const learning::Real&) { scored.push_back(trial); });
  return scored;
}

/// Imported estimates need not maximise the likelihood, so they are compared only with other imported ones.
bool is_imported(const FittedModel& model) { return model.spec->imported_parameter_count > 0; }

/// Groups the models that are scored on the same trials and, if `separates_imported`, have the same origin.
std::vector<Candidates> group_models(std::span<const FittedModel> models, bool separates_imported) {
  std::vector<Candidates> sets;
  for (const FittedModel& model : models) {
    const auto set = std::ranges::find_if(sets, [&](const Candidates& candidates) {
      return (!separates_imported || is_imported(*candidates[0]) == is_imported(model)) &&
             has_same_scored_trials(*candidates[0]->spec, *model.spec);
    });
    (set == sets.end() ? sets.emplace_back() : *set).push_back(&model);
  }
  return sets;
}

/// The second-lowest criterion minus the lowest. Requires at least 2 criteria.
double compute_winning_margin(std::vector<double> criteria) {
  std::ranges::sort(criteria);
  return criteria[1] - criteria[0];
}

/// By participant, then by model. A participant's sessions are summed, because they are not independent.
struct Criteria {
  std::vector<std::string> participants;
  std::vector<std::vector<double>> values;

  Criteria(std::span<const SubjectId> subjects, const Candidates& candidates,
           double FitMeasuresRow::*criterion) {
    std::vector<std::vector<double>> columns;
    for (const FittedModel* model : candidates) columns.push_back(model->get_measures(criterion));
    for (std::size_t subject = 0; subject < subjects.size(); ++subject) {
      if (participants.empty() || participants.back() != subjects[subject].participant_id) {
        participants.push_back(subjects[subject].participant_id);
        values.emplace_back(candidates.size());
      }
      for (std::size_t model = 0; model < candidates.size(); ++model)
        values.back()[model] += columns[model][subject];
    }
  }

  double count_wins(std::size_t model) const {
    double count = 0;
    for (std::size_t participant = 0; participant < values.size(); ++participant)
      count += double(find_winning_model(values[participant]) == model);
    return count;
  }
};

void add_set(std::span<const SubjectId> subjects, const Candidates& candidates, std::size_t number,
             ModelComparison& result) {
  const Criteria bic(subjects, candidates, &FitMeasuresRow::bic);
  const Criteria aic(subjects, candidates, &FitMeasuresRow::aic);
  std::vector<std::vector<double>> log_evidence = bic.values;
  for (std::vector<double>& participant : log_evidence)
    std::ranges::for_each(participant, [](double& value) { value /= -2; });
  const learning::ModelSelection selection = learning::select_models(log_evidence);

  const auto keep_if_compared = [&](double value) { return candidates.size() > 1 ? value : not_available; };
  for (std::size_t model = 0; model < candidates.size(); ++model) {
    const auto compute_mean = [&](auto member) {
      const std::vector<FitMeasuresRow>& rows = candidates[model]->measures;
      std::vector<double> values(rows.size());
      std::ranges::transform(rows, values.begin(),
                             [&](const FitMeasuresRow& row) { return double(row.*member); });
      return stats::summarise_values(values).mean;
    };
    result.models.push_back(
        {candidates[model]->spec->name, number, bic.participants.size(),
         compute_mean(&FitMeasuresRow::n_parameters), compute_mean(&FitMeasuresRow::n_trials),
         compute_mean(&FitMeasuresRow::nll), compute_mean(&FitMeasuresRow::nll_ml),
         compute_mean(&FitMeasuresRow::aic), compute_mean(&FitMeasuresRow::bic),
         compute_mean(&FitMeasuresRow::pseudo_r2), keep_if_compared(aic.count_wins(model)),
         keep_if_compared(bic.count_wins(model)), candidates.size() > 1 ? "bic" : "n/a",
         keep_if_compared(selection.frequency[model]), keep_if_compared(selection.exceedance[model]),
         keep_if_compared(selection.protected_exceedance[model]), keep_if_compared(selection.omnibus_risk)});
  }
  if (candidates.size() < 2) return;
  for (std::size_t participant = 0; participant < bic.values.size(); ++participant) {
    const auto find_best = [&](const Criteria& criteria) {
      const std::optional<std::size_t> model = find_winning_model(criteria.values[participant]);
      return model ? candidates[*model]->spec->name : "n/a";
    };
    result.winners.push_back({bic.participants[participant], number, find_best(bic),
                              compute_winning_margin(bic.values[participant]), find_best(aic)});
  }
}

}  // namespace

std::span<const io::RowField<ModelComparisonRow>> ModelComparisonRow::list_fields() {
  using Row = ModelComparisonRow;
  static const io::RowField<Row> fields[]{{"model", &Row::model},
                                          {"set", &Row::set},
                                          {"n", &Row::n},
                                          {"n_parameters", &Row::n_parameters},
                                          {"n_trials", &Row::n_trials},
                                          {"nll", &Row::nll},
                                          {"nll_ml", &Row::nll_ml},
                                          {"aic", &Row::aic},
                                          {"bic", &Row::bic},
                                          {"pseudo_r2", &Row::pseudo_r2},
                                          {"wins_aic", &Row::wins_aic},
                                          {"wins_bic", &Row::wins_bic},
                                          {"evidence", &Row::evidence},
                                          {"frequency", &Row::frequency},
                                          {"exceedance", &Row::exceedance},
                                          {"protected_exceedance", &Row::protected_exceedance},
                                          {"omnibus_risk", &Row::omnibus_risk}};
  return fields;
}

std::span<const io::RowField<WinningModelRow>> WinningModelRow::list_fields() {
  using Row = WinningModelRow;
  static const io::RowField<Row> fields[]{{"participant_id", &Row::participant_id},
                                          {"set", &Row::set},
                                          {"best_bic", &Row::best_bic},
                                          {"bic_margin", &Row::bic_margin},
                                          {"best_aic", &Row::best_aic}};
  return fields;
}

std::optional<std::size_t> find_winning_model(const std::vector<double>& criteria) {
  if (criteria.size() > 1 && compute_winning_margin(criteria) < tie_tolerance) return std::nullopt;
  return std::ranges::min_element(criteria) - criteria.begin();
}

bool has_same_scored_trials(const ModelSpec& a, const ModelSpec& b) {
  if (a.model.get_response_name() != b.model.get_response_name()) return false;
  for (std::size_t subject = 0; subject < a.given.size(); ++subject) {
    if (list_scored_trials(a, subject) != list_scored_trials(b, subject)) return false;
  }
  return true;
}

ModelComparison compare_models(std::span<const FittedModel> models, std::span<const SubjectId> subjects) {
  ModelComparison result;
  const std::vector<Candidates> sets = group_models(models, true);
  for (std::size_t set = 0; set < sets.size(); ++set) add_set(subjects, sets[set], set + 1, result);
  for (const Candidates& candidates : sets.size() > 1 ? group_models(models, false) : sets) {
    std::vector<std::string>& names = result.names_by_scored_trials.emplace_back();
    for (const FittedModel* model : candidates) names.push_back(model->spec->name);
  }
  result.separates_imported = result.names_by_scored_trials.size() < sets.size();
  return result;
}

}  // namespace deltabold::analysis
