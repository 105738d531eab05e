#include "pipeline/neural/subject_comparisons.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "deltabold/analysis/neural/likelihood_maps.hpp"
#include "deltabold/io/file.hpp"
#include "pipeline/store/map_files.hpp"

namespace deltabold::pipeline {
namespace {

namespace fs = std::filesystem;

const ParticipantDesign& get_design(const SubjectDesigns& designs, const std::string& name) {
  return *std::ranges::find(designs.designs, name, &ParticipantDesign::name);
}

void write_likelihood_image(const Study& study, const fs::path& path, const analysis::LikelihoodMaps& maps,
                            StepWriter& writer) {
  io::ImageWriter image(writer.stage_file(path), maps.grid, {.volume_count = maps.term_count});
  for (std::size_t term = 0; term < maps.term_count; ++term) image.write_volumes(maps.make_volume(term));
  image.close();
  nlohmann::ordered_json metadata = describe_space(study);
  metadata["Description"] =
      "The log likelihood of the betas of Columns: its value and gradient at 0, then the lower triangle "
      "of its information matrix, row by row";
  metadata["Columns"] = maps.column_names;
  write_sidecar(path, metadata, writer);
}

}  // namespace

fs::path get_comparison_directory(const std::string& comparison) {
  return fs::path("comparisons") / bids::make_file_label(comparison);
}

fs::path get_comparison_path(const Study& study, const Subject& subject, const std::string& comparison,
                             const std::string& design, const std::string& stat) {
  return get_comparison_directory(comparison) / subject.get_directory_name() /
         fmt::format("{}_design-{}_stat-{}_statmap.nii.gz", study.get_stem(subject),
                     bids::make_file_label(design), stat);
}

std::vector<std::string> read_likelihood_columns(const fs::path& image) {
  return nlohmann::json::parse(io::read_text(get_sidecar_path(image), 1)).at("Columns");
}

std::vector<ParticipantDesign> select_candidates(const ComparisonConfig& config,
                                                 const SubjectDesigns& designs) {
  std::vector<ParticipantDesign> candidates;
  candidates.reserve(config.designs.size());
  for (const std::string& name : config.designs) candidates.push_back(get_design(designs, name));
  return candidates;
}

Fingerprint fingerprint_candidates(const ComparisonConfig& config, const SubjectDesigns& designs) {
  Fingerprint inputs;
  for (const std::string& name : config.designs)
    inputs.add_text(name).add_text(designs.compute_fingerprint(get_design(designs, name)).get_digest());
  return inputs;
}

std::vector<PassStep> list_comparison_steps(const Study& study, const Subject& subject,
                                            const SubjectDesigns& designs) {
  std::vector<PassStep> steps;
  for (const Entry<ComparisonConfig>& entry : study.config.comparisons) {
    if (!entry.value.maps) continue;
    const auto make_candidates = [&entry, &designs] {
      return analysis::CandidateDesigns(select_candidates(entry.value, designs));
    };
    const auto make_consumer = [&study, &subject, &entry, make_candidates](StepWriter& writer) {
      const FirstLevelConfig& config = study.config.first_level;
      const auto write_maps = [&study, &subject, &entry, &writer](std::size_t design,
                                                                  const analysis::LikelihoodMaps& maps) {
        write_likelihood_image(
            study, get_comparison_path(study, subject, entry.name, entry.value.designs[design], "likelihood"),
            maps, writer);
      };
      return std::make_unique<analysis::LikelihoodMapper>(
          analysis::LikelihoodMapSpec{subject.get_id(), config.noise == "none", config.smoothing},
          make_candidates(), write_maps);
    };
    steps.push_back({{Stage::first_level, "comparisons/" + entry.name, subject.get_name()},
                     fingerprint_candidates(entry.value, designs),
                     make_candidates().count_retained_rows(),
                     make_consumer});
  }
  return steps;
}

}  // namespace deltabold::pipeline
