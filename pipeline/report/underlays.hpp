#pragma once

#include <mutex>

#include "deltabold/figures/brain.hpp"
#include "pipeline/report/results.hpp"

namespace deltabold::pipeline {

/// A brain to draw maps on.
struct Underlay {
  figures::BrainRenderer renderer;
  /// What the slices show, for a caption: "the anatomy of sub-01".
  std::string description;
  /// For the viewer; null if there is to be none.
  std::shared_ptr<const std::string> nifti;

  /// A caption's sentence on that, and on the sides.
  std::string format_caption() const;
};

/// Finds the best anatomy that the study has, once for each use. Safe on threads.
class Underlays {
 public:
  explicit Underlays(const Results& results) : results_(results) {}

  /// For a design's group maps.
  const Underlay& get_design_underlay(const std::string& design);
  /// For that subject's own maps, which need not be in a template's space.
  const Underlay& get_subject_underlay(std::size_t subject);

  /// The image as a gzipped NIfTI file, in multiples of `step`.
  std::string encode_nifti(const io::Image& image, double step) const;

 private:
  const Underlay& get_cached_underlay(const std::string& key, const std::function<Underlay()>& make);
  Underlay build_from_images(const std::vector<std::size_t>& subjects) const;
  Underlay build_from_maps(const std::string& design) const;
  Underlay assemble_underlay(const std::vector<io::Image>& masks, std::vector<io::Image> tissue,
                             std::string description) const;

  const Results& results_;
  std::mutex mutex_;
  std::map<std::string, Underlay> cache_;
};

void check_template(const ReportConfig& config);

}  // namespace deltabold::pipeline
