#include "pipeline/neural/subject_loops.hpp"

#include "deltabold/analysis/neural/sample.hpp"

namespace deltabold::pipeline {

void check_each_subject(const Study& study, const std::function<void(std::size_t)>& check) {
  ErrorCollector errors;
  analysis::for_each_subject(study.list_selected_subjects(),
                             [&](std::size_t subject) { errors.try_action([&] { check(subject); }); });
  errors.throw_errors();
}

void add_each_subject(Fingerprint& fingerprint, const Study& study,
                      const std::function<Fingerprint(std::size_t)>& fingerprint_subject) {
  std::vector<Fingerprint> parts(study.subjects.size());
  analysis::for_each_subject(study.list_selected_subjects(),
                             [&](std::size_t subject) { parts[subject] = fingerprint_subject(subject); });
  for (const std::size_t subject : study.list_selected_subjects())
    fingerprint.add_text(parts[subject].get_digest());
}

}  // namespace deltabold::pipeline
