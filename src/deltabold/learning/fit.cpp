#include "deltabold/learning/fit.hpp"

#include <algorithm>

#include "deltabold/core/parallel.hpp"
#include "deltabold/learning/fitting/assess.hpp"
#include "deltabold/learning/fitting/hierarchy.hpp"
#include "deltabold/learning/fitting/profile.hpp"
#include "deltabold/learning/parameter_effects.hpp"
#include "deltabold/learning/run.hpp"

namespace deltabold::learning {
namespace {

/// The user's starting values, if any, with the other parameters in the middle of their axes.
std::vector<Point> make_start_points(const Objective& objective) {
  Point point = Point::Constant(objective.get_dimension_count(), 0.5);
  bool any = false;
  for (int index = 0; index < objective.get_dimension_count(); ++index) {
    const Axis& axis = objective.get_axes()[index];
    if (const std::optional<double>& start = axis.get_parameter().start) {
      point[index] = axis.to_coordinate(*start);
      any = true;
    }
  }
  return any ? std::vector{point} : std::vector<Point>();
}

void search_under_priors(ParticipantState& member, int min_search_count) {
  std::vector<Distribution> priors;
  for (const Axis& axis : member.objective.get_axes()) priors.push_back(axis.get_parameter().prior);
  member.objective.set_priors(std::move(priors));
  std::vector<Point> starts = make_start_points(member.objective);
  starts.push_back(member.search_result.get_best_optimum().point);
  member.search_result = find_global_minimum(member.objective, starts, min_search_count, member.random);
}

/// The search under a prior is one more chance to find the maximum of the likelihood.
Point find_max_likelihood(ParticipantState& member, const Optimum& known) {
  Objective& objective = member.objective;
  objective.set_priors({});
  const Point& mode = member.search_result.get_best_optimum().point;
  const Optimum other = refine_optimum(objective, make_pinned_box(objective, mode), mode);
  return other.value < known.value ? other.point : known.point;
}

/// By axis. A parameter that sessions share needs an effect in only one of them.
std::vector<bool> find_effective_axes(const Objective& objective) {
  std::vector<bool> has_effect(objective.get_axes().size(), false);
  for (std::size_t number = 0; number < objective.get_participant().sessions.size(); ++number) {
    const Session& session = objective.get_participant().sessions[number];
    std::vector<std::size_t> free;
    for (std::size_t index = 0; index < session.given.size(); ++index) {
      if (objective.get_axis_index(number, index) >= 0) free.push_back(index);
    }
    const std::vector<std::size_t> ineffective =
        find_ineffective_parameters(objective.get_model(), session.trials, session.given, free);
    for (const std::size_t index : free) {
      if (std::ranges::count(ineffective, index) == 0)
        has_effect[objective.get_axis_index(number, index)] = true;
    }
  }
  return has_effect;
}

/// By axis. An estimate near a bound is judged by its interval, whether or not intervals are reported.
std::vector<Estimate> make_estimates(ParticipantState& member, const FitOptions& options) {
  const std::vector<Axis>& axes = member.objective.get_axes();
  const Optimum& best = member.search_result.get_best_optimum();
  const std::vector<bool> has_effect = find_effective_axes(member.objective);
  std::vector<Estimate> estimates(axes.size());
  std::vector<std::optional<double>> bounds(axes.size());
  std::vector<bool> needs_interval(axes.size());
  for (int axis = 0; axis < member.objective.get_dimension_count(); ++axis) {
    estimates[axis] = {
        .value = axes[axis].to_value(best.point[axis]), .is_free = true, .has_effect = has_effect[axis]};
    bounds[axis] = find_nearby_bound(axes[axis].get_parameter(), estimates[axis].value, options.method);
    needs_interval[axis] =
        std::isfinite(best.value) && (options.intervals || (bounds[axis] && options.method != Method::ml));
  }
  const std::vector<Interval> intervals =
      compute_profile_intervals(member.objective, member.search_result, needs_interval);
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    Estimate& estimate = estimates[axis];
    const std::optional<double>& bound = bounds[axis];
    estimate.is_on_bound =
        bound && (options.method == Method::ml ||
                  reaches_bound(axes[axis].get_parameter(), estimate.value, intervals[axis], *bound));
    if (!options.intervals) continue;
    estimate.low = intervals[axis].low;
    estimate.high = intervals[axis].high;
  }
  return estimates;
}

std::vector<SessionFit> make_session_fits(ParticipantState& member, const Optimum& ml_optimum,
                                          const FitOptions& options) {
  Objective& objective = member.objective;
  const Model& model = objective.get_model();
  const Participant& participant = objective.get_participant();
  const bool is_fitted = objective.get_dimension_count() > 0;
  const std::vector<Estimate> estimates = make_estimates(member, options);
  const bool has_prior = is_fitted && options.method != Method::ml;
  const Point ml_point = has_prior ? find_max_likelihood(member, ml_optimum) : ml_optimum.point;

  std::vector<SessionFit> fits(participant.sessions.size());
  for (std::size_t session = 0; session < fits.size(); ++session) {
    SessionFit& fit = fits[session];
    const Trials& trials = participant.sessions[session].trials;
    for (const double value : objective.get_values(member.search_result.get_best_optimum().point, session)) {
      const std::size_t index = fit.parameters.size();
      const int axis = objective.get_axis_index(session, index);
      fit.parameters.push_back(axis < 0 ? Estimate{value} : estimates[axis]);
      const bool is_shared = std::ranges::count(participant.shared, index) > 0;
      if (axis >= 0) fit.free_parameters += is_shared ? 1 / static_cast<double>(fits.size()) : 1;
    }
    fit.ml_values = objective.get_values(ml_point, session);
    fit.nll_ml = compute_negative_log_likelihood(model, fit.ml_values, trials);
    if (is_fitted) {
      fit.searches = static_cast<int>(member.search_result.optima.size());
      fit.searches_at_best = member.search_result.count_searches_at_best();
    }
    assess_fit(model, trials, fit);
  }
  return fits;
}

}  // namespace

std::vector<double> SessionFit::get_values() const {
  std::vector<double> result;
  result.reserve(parameters.size());
  for (const Estimate& estimate : parameters) result.push_back(estimate.value);
  return result;
}

StudyFit fit_study(const Model& model, const std::vector<Participant>& participants,
                   const FitOptions& options) {
  StudyFit study{std::vector<std::vector<SessionFit>>(participants.size())};
  std::vector<std::unique_ptr<ParticipantState>> members(participants.size());
  std::vector<Optimum> ml_optimum(participants.size());
  const auto finish_participant = [&](std::size_t index) {
    study.people[index] = make_session_fits(*members[index], ml_optimum[index], options);
    members[index].reset();
  };

  // AIC and BIC need the maximum of the likelihood under every method.
  run_parallel_loop(participants.size(), [&](std::size_t index) {
    const Participant& participant = participants[index];
    members[index] = std::make_unique<ParticipantState>(ParticipantState{
        Objective(model, participant), Random(options.seed, "fit " + participant.name), {{Optimum()}}});
    ParticipantState& member = *members[index];
    const bool is_fitted = member.objective.get_dimension_count() > 0;
    if (is_fitted) {
      member.search_result = find_global_minimum(member.objective, make_start_points(member.objective),
                                                 options.min_search_count, member.random);
    }
    ml_optimum[index] = member.search_result.get_best_optimum();
    if (is_fitted && options.method == Method::map) search_under_priors(member, options.min_search_count);
    if (options.method != Method::hierarchical || !std::isfinite(ml_optimum[index].value))
      finish_participant(index);
    if (options.on_participant) options.on_participant();
  });

  std::vector<ParticipantState*> pooled;
  for (const std::unique_ptr<ParticipantState>& member : members) {
    if (member) pooled.push_back(member.get());
  }
  if (pooled.empty()) return study;
  const Hierarchy hierarchy = fit_hierarchy(pooled, options.min_search_count);
  study.population = hierarchy.population;
  study.converged = hierarchy.converged;
  run_parallel_loop(participants.size(), [&](std::size_t index) {
    if (members[index]) finish_participant(index);
  });
  return study;
}

}  // namespace deltabold::learning
