#include "pipeline/report/report.hpp"

#include <fmt/core.h>

#include "pipeline/report/sections.hpp"
#include "pipeline/report/underlays.hpp"

namespace deltabold::pipeline {
namespace {

std::vector<ReportSection> write_sections(const Results& results) {
  Underlays underlays(results);
  ReportSection behaviour{"Behaviour"};
  for (const auto add : {add_models, add_statistics, add_behaviour, add_trials, add_recovery})
    add(results, behaviour);
  std::vector<ReportSection> sections{std::move(behaviour)};
  add_designs(results, sections.emplace_back(ReportSection{"Designs"}));
  add_quality(results, underlays, sections.emplace_back(ReportSection{"Quality"}));
  add_maps(results, underlays, sections.emplace_back(ReportSection{"Maps"}));
  add_rois(results, underlays, sections.emplace_back(ReportSection{"ROIs"}));
  add_neural_analyses(results, underlays, sections.back());
  add_roi_test_findings(results, sections.back());
  add_methods(results, sections.emplace_back(ReportSection{"Methods"}));
  return sections;
}

std::vector<std::string> list_main_findings(const Report& content) {
  constexpr std::size_t max_findings_per_section = 3;
  std::vector<std::string> lines;
  for (const ReportSection& section : content.sections) {
    for (std::size_t i = 0; i < std::min(section.findings.size(), max_findings_per_section); ++i)
      lines.push_back(section.findings[i].text);
  }
  return lines;
}

}  // namespace

void check_report(const Study& study, const ModelValues& values) {
  const ReportConfig& config = study.config.report;
  ErrorCollector errors;
  errors.try_action([&] { find_groups(study, values); });
  if (errors.try_action([&] { find_example_subject(study); }))
    errors.try_action([&] { check_traces(study, values); });
  errors.try_action([&] { check_template(config); });
  errors.try_action([&] { check_recovery(config); });
  errors.try_action([&] { check_overlaps(study, values); });
  errors.throw_errors();
}

std::vector<std::string> run_report_stage(const Study& study, const ModelValues& values, Outputs& outputs) {
  const Results results(study, values, outputs);
  const Report content = summarise_report(results, write_sections(results));
  const std::map<std::string, std::string> files = render_report_files(content);
  // Drawing is quicker than tracking all that a figure depends on.
  Fingerprint contents;
  for (const auto& [path, bytes] : files) contents.add_text(path).add_text(bytes);
  outputs.run_step({Stage::report, "report"}, contents, [&](StepWriter& writer) {
    for (const auto& file : files) writer.write_text(file.first, file.second);
  });
  return list_main_findings(content);
}

}  // namespace deltabold::pipeline
