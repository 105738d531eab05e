#include "pipeline/neural/comparison_maps.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "deltabold/analysis/neural/evidence_maps.hpp"
#include "deltabold/analysis/neural/rows.hpp"
#include "pipeline/neural/subject_comparisons.hpp"
#include "pipeline/runtime/memory.hpp"
#include "pipeline/store/map_files.hpp"

namespace deltabold::pipeline {
namespace {

namespace fs = std::filesystem;
using Eigen::Index;

/// Volumes by `voxels`.
Eigen::MatrixXf read_voxels(const fs::path& path, std::span<const std::uint32_t> voxels) {
  const io::Header header = io::read_header(path);
  Eigen::MatrixXf values(header.volume_count, voxels.size());
  io::VolumeReader reader({path});
  std::vector<float> volume(header.grid.size());
  for (io::StoredVolume stored; reader.read_next_volume(stored);) {
    stored.decode_values(0, volume);
    std::ranges::transform(voxels, values.row(Index(stored.scan)).begin(),
                           [&](std::uint32_t voxel) { return volume[voxel]; });
  }
  return values;
}

class ComparisonMaps {
 public:
  ComparisonMaps(const Entry<ComparisonConfig>& entry, const SubjectRoiMasks& regions,
                 fs::path output_directory)
      : name_(entry.name),
        designs_(entry.value.designs),
        study_(regions.get_study()),
        regions_(regions),
        sample_(regions.make_sample()),
        coverage_(study_.config.group.coverage.value_or(0.8)),
        output_directory_(std::move(output_directory)) {}

  Fingerprint fingerprint_inputs() const {
    Fingerprint inputs = Fingerprint().add_text(name_).add_number(coverage_);
    for (const std::size_t subject : sample_.selected_subjects) {
      inputs.add_text(study_.subjects[subject].get_name());
      for (const std::string& design : designs_) {
        const fs::path path = get_likelihood_path(subject, design);
        inputs.add_text(design).add_image(path).add_file(get_sidecar_path(path));
      }
    }
    return inputs;
  }

  void write_maps(StepWriter& writer) const {
    space::Mask mask = regions_.read_fitted_mask(sample_.selected_subjects[0]);
    for (const std::size_t subject : sample_.selected_subjects) {
      const space::Mask fitted = regions_.read_fitted_mask(subject);
      io::require_same_grid(fitted.grid, get_likelihood_path(subject, designs_[0]), mask.grid,
                            "the other subjects' maps");
      mask = space::unite_masks(mask, fitted);
    }
    std::vector<Eigen::MatrixXf> evidence(designs_.size());
    for (std::size_t design = 0; design < designs_.size(); ++design) {
      evidence[design] = analysis::compute_evidence_maps(
          sample_, mask.voxels, make_likelihood_source(designs_[design]), get_memory_budget(study_.options));
      analysis::for_each_subject(sample_.selected_subjects, [&](std::size_t subject) {
        const Eigen::VectorXf values = evidence[design].row(Index(subject));
        write_map(
            study_,
            get_comparison_path(study_, study_.subjects[subject], name_, designs_[design], "logevidence"),
            mask.grid, mask.scatter_values(std::span(values.data(), values.size())), writer);
      });
    }
    if (const auto maps = analysis::select_designs_by_voxel(evidence, sample_.participants, coverage_))
      write_group_maps(*maps, mask, writer);
  }

 private:
  fs::path get_likelihood_path(std::size_t subject, const std::string& design) const {
    return output_directory_ /
           get_comparison_path(study_, study_.subjects[subject], name_, design, "likelihood");
  }

  analysis::LikelihoodSource make_likelihood_source(const std::string& design) const {
    return {[this, design](std::size_t subject) {
              return read_likelihood_columns(get_likelihood_path(subject, design));
            },
            [this, design](std::size_t subject, std::span<const std::uint32_t> voxels) {
              return read_voxels(get_likelihood_path(subject, design), voxels);
            }};
  }

  void write_group_maps(const analysis::DesignSelectionMaps& maps, const space::Mask& mask,
                        StepWriter& writer) const {
    std::vector<analysis::DesignLabelRow> labels;
    for (std::size_t design = 0; design < designs_.size(); ++design) {
      const auto write_statistic = [&](const char* stat, const std::vector<float>& map) {
        write_map(study_, get_group_comparison_path(name_, designs_[design], stat), mask.grid,
                  mask.scatter_values(map), writer);
      };
      write_statistic("logevidence", maps.designs[design].mean_evidence);
      write_statistic("frequency", maps.designs[design].frequency);
      write_statistic("pxp", maps.designs[design].protected_exceedance);
      labels.push_back({design + 1, designs_[design]});
    }
    const fs::path best_path = get_best_design_path(name_);
    write_map(study_, best_path, mask.grid, mask.scatter_values(maps.best_labels, 0), writer,
              {io::Intent::Code::label});
    writer.write_table(best_path.parent_path() / "best_dseg.tsv", io::make_table(labels));
  }

  const std::string& name_;
  const std::vector<std::string>& designs_;
  const Study& study_;
  const SubjectRoiMasks& regions_;
  analysis::NeuralSample sample_;
  double coverage_;
  fs::path output_directory_;
};

}  // namespace

fs::path get_group_comparison_path(const std::string& comparison, const std::string& design,
                                   const std::string& stat) {
  return get_comparison_directory(comparison) / "group" /
         fmt::format("design-{}_stat-{}_statmap.nii.gz", bids::make_file_label(design), stat);
}

fs::path get_best_design_path(const std::string& comparison) {
  return get_comparison_directory(comparison) / "group" / "best_dseg.nii.gz";
}

void write_comparison_maps(const SubjectRoiMasks& regions, Outputs& outputs) {
  for (const Entry<ComparisonConfig>& entry : regions.get_study().config.comparisons) {
    if (!entry.value.maps) continue;
    const ComparisonMaps maps(entry, regions, outputs.get_root());
    outputs.run_step({Stage::group, "comparisons/" + entry.name}, maps.fingerprint_inputs(),
                     [&](StepWriter& writer) { maps.write_maps(writer); });
  }
}

}  // namespace deltabold::pipeline
