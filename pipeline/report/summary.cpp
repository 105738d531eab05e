#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/erase.hpp>

#include "deltabold/core/text.hpp"
#include "deltabold/study/profile.hpp"
#include "pipeline/report/sections.hpp"
#include "pipeline/runtime/log.hpp"

namespace deltabold::pipeline {
namespace {

constexpr double max_missed_fraction = 0.2;

/// In the order of QualityWarning::Kind.
constexpr std::array kinds{"Left out",      "Head motion", "Weak signal",
                           "Poor coverage", "Regressors",  "Model fits"};

std::vector<QualityWarning> list_omissions(const Study& study) {
  std::vector<QualityWarning> quality_warnings;
  for (const auto& entry : study.config.dataset.exclude)
    quality_warnings.push_back({entry.name, QualityWarning::excluded, "excluded: " + entry.value});
  for (const Subject& subject : study.subjects) {
    const auto missed = std::ranges::count(subject.trials.missed, true);
    if (double(missed) > max_missed_fraction * double(subject.trials.size()))
      quality_warnings.push_back({subject.get_name(), QualityWarning::excluded,
                                  fmt::format("{} of {} trials are missed", missed, subject.trials.size())});
  }
  return quality_warnings;
}

/// A fold for each kind. Subjects share a row if the same is said of them.
void add_quality_warnings(const std::vector<QualityWarning>& quality_warnings, std::vector<Block>& blocks) {
  std::map<QualityWarning::Kind, std::map<std::string, std::vector<std::string>, decltype(&is_natural_less)>>
      sorted;
  for (const QualityWarning& quality_warning : quality_warnings)
    sorted.try_emplace(quality_warning.kind, is_natural_less)
        .first->second[quality_warning.subject]
        .push_back(quality_warning.text);
  for (const auto& [kind, subjects] : sorted) {
    io::Table each({"subject", "concerns"});
    for (const auto& [subject, texts] : subjects) each.add_row({subject, join_strings(texts, "; ")});
    io::Table table(each.get_names());
    for (const Rows& matching : Rows(each).split_by_column("concerns"))
      table.add_row({join_strings(matching.get_texts("subject")), matching.get_text("concerns")});
    const TableBlock listing{
        "", Rows(table), {{"subject", "Who", Column::text}, {"concerns", "What to look at", Column::text}}};
    blocks.emplace_back(CollapsibleBlock{kinds.at(kind),
                                         format_truncated_list(each.get_cells("subject"), 4),
                                         table.get_row_count() <= 6 && each.get_row_count() <= 50,
                                         {listing}});
  }
}

/// Unlike the log, the report has room for everyone whom a warning concerns.
std::string format_warning(Diagnostic warning) {
  constexpr std::size_t max_scope_size = 100;
  if (!warning.scope.empty()) warning.scope = {format_truncated_list(warning.scope, max_scope_size)};
  return format_warnings({warning})[0];
}

/// Without the directories, which mean nothing to the page's readers and differ with where the command was
/// run.
void add_warning_block(const Config& config, const std::string& title, std::vector<std::string> texts,
                       std::vector<Block>& blocks) {
  if (texts.empty()) return;
  const std::filesystem::path config_directory =
      std::filesystem::path(config.get_location().file).parent_path();
  for (const auto& directory :
       {config.dataset.preprocessed, config.dataset.bids, config.output, config_directory}) {
    for (std::string& text : texts) {
      if (directory.has_filename()) boost::erase_all(text, directory.string() + "/");
    }
  }
  std::ranges::sort(texts, is_natural_less);
  CollapsibleBlock fold{title, std::to_string(texts.size()) + " in the log", texts.size() <= 25};
  fold.blocks.reserve(texts.size());
  for (const std::string& text : texts) fold.blocks.emplace_back(Paragraph{text});
  blocks.emplace_back(std::move(fold));
}

void add_warnings(const Study& study, std::vector<Block>& blocks) {
  std::vector<std::string> profile_texts, other_texts;
  for (const Diagnostic& warning : study.options.diagnostics->get_warnings())
    (study::is_profile_warning(warning) ? profile_texts : other_texts).push_back(format_warning(warning));
  add_warning_block(study.config, "Atypical or duplicated data", std::move(profile_texts), blocks);
  add_warning_block(study.config, "Warnings", std::move(other_texts), blocks);
}

std::vector<std::pair<std::size_t, std::string>> collect_counts(const Results& results) {
  const Study& study = results.study;

  std::size_t runs = 0;
  std::size_t trials = 0;
  for (const Subject& subject : study.subjects) {
    runs += std::ranges::count(subject.runs, false, &Run::is_excluded);
    trials += subject.trials.size();
  }
  std::vector<std::pair<std::size_t, std::string>> counts{
      {count_participants(study), "participant"},
      {study.has_separate_sessions() ? study.subjects.size() : 0, "session"},
      {results.config.has_regressors() ? runs : 0, "run"},
      {results.config.models.empty() ? 0 : trials, "trial"},
      {results.config.models.size(), "model"},
      {results.config.designs.size(), "design"},
      {results.load_table("rois/regions.tsv").size(), "ROI"}};
  std::erase_if(counts, [](const auto& count) { return count.first == 0; });
  return counts;
}

std::string format_subtitle(const Results& results) {
  const Study& study = results.study;
  std::vector<std::string> parts;
  if (!results.config.dataset.bids.empty())
    parts.push_back(read_json_values(results.config.dataset.bids / "dataset_description.json")["/Name"]);
  if (results.config.dataset.has_images()) parts.push_back(study.space);
  if (study.list_selected_subjects().size() < study.subjects.size())
    parts.push_back("designs and images of " + format_truncated_list(study.options.participant_labels) +
                    " only");
  std::erase(parts, "");
  return join_strings(parts, " · ");
}

}  // namespace

Report summarise_report(const Results& results, std::vector<ReportSection> sections) {
  const Config& config = results.config;
  const std::string& task = results.study.task;
  Report content{
      config.report.title, format_subtitle(results), collect_counts(results), {}, std::move(sections)};
  if (content.title.empty())
    content.title = task.empty() ? "Results" : fmt::format("Results of the {} task", task);

  std::vector<QualityWarning> quality_warnings = list_omissions(results.study);
  for (const ReportSection& section : content.sections)
    quality_warnings.insert(quality_warnings.end(), section.quality_warnings.begin(),
                            section.quality_warnings.end());
  add_quality_warnings(quality_warnings, content.warning_blocks);
  add_warnings(results.study, content.warning_blocks);
  if (content.warning_blocks.empty()) content.warning_blocks.emplace_back(Paragraph{"Nothing was flagged."});
  return content;
}

}  // namespace deltabold::pipeline
