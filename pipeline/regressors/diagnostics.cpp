#include "pipeline/regressors/diagnostics.hpp"

#include <algorithm>

#include "deltabold/analysis/design/diagnostics.hpp"
#include "pipeline/regressors/layout.hpp"
#include "pipeline/regressors/nuisance.hpp"

namespace deltabold::pipeline {

void check_estimability(const Study& study, const ModelValues& values, Eigen::Index min_df) {
  // A subset of the participants does not show what the others can estimate.
  if (!study.options.participant_labels.empty()) return;
  // A subject whose inputs have errors is not selected.
  const std::vector<std::size_t> selected = study.list_selected_subjects();
  std::vector<std::string> subject_names;
  subject_names.reserve(selected.size());
  for (const std::size_t subject : selected) subject_names.push_back(study.subjects[subject].get_name());
  ErrorCollector errors;
  for (const DesignLayout& layout : make_design_layouts(study.config)) {
    errors.try_action([&] {
      analysis::EstimabilitySpec spec{layout.config->get_location(), {}, min_df};
      for (const Effect& effect : list_effects(study.config)) {
        // Before the fit, the models' signals are placeholders.
        if (effect.design == layout.name && (!values.has_placeholders || effect.model_names.empty()))
          spec.contrasts.push_back(effect.contrast);
      }
      const auto build_subject_design = [&](std::size_t index) {
        const std::size_t subject = selected[index];
        return build_design(study, values, subject, layout, build_nuisances(study, study.subjects[subject]));
      };
      analysis::check_study_estimability(spec, subject_names, build_subject_design,
                                         *study.options.diagnostics);
    });
  }
  errors.throw_errors();
}

std::vector<std::string> list_subject_names(const Study& study) {
  std::vector<std::string> names(study.subjects.size());
  std::ranges::transform(study.subjects, names.begin(), &Subject::get_name);
  return names;
}

}  // namespace deltabold::pipeline
