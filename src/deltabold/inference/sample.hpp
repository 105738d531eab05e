#pragma once

#include <functional>
#include <span>
#include <vector>

#include "deltabold/core/missing.hpp"
#include "deltabold/space/mask.hpp"

namespace deltabold::inference {

/// The subjects' maps, read on demand so that only the analysed voxels are ever held.
struct SubjectMaps {
  io::Grid grid;
  std::size_t subjects = 0;
  /// Maps per subject: more than one for a joint test.
  std::size_t components = 1;
  /// Whole volumes, one after another, NaN where missing. Called from several threads.
  std::function<std::vector<float>(std::size_t subject)> read;
  /// The first-level variances of a single component, likewise. Empty unless the test is of mixed effects.
  std::function<std::vector<float>(std::size_t subject)> read_variances;
};

/// The data of a group model.
struct Sample {
  space::Mask mask;
  std::size_t subjects = 0;
  std::size_t components = 1;
  /// By voxel, then component, then subject.
  std::vector<float> values;
  /// Laid out as `values`. Empty unless the test is of mixed effects.
  std::vector<float> variances;

  std::size_t get_stride() const { return subjects * components; }
  std::span<float> at(std::size_t voxel) {
    return std::span(values).subspan(voxel * get_stride(), get_stride());
  }
  std::span<const float> at(std::size_t voxel) const {
    return std::span(values).subspan(voxel * get_stride(), get_stride());
  }
};

struct SubjectCoverage {
  std::size_t covered_count = 0;
  /// Voxels that this subject lacks and at least half of the subjects have.
  std::size_t missing_count = 0;
  /// Those of them that are not analysed.
  std::size_t dropped_count = 0;
  /// The median absolute value of the subject's analysed voxels.
  double scale = not_available;
};

struct Coverage {
  /// For each voxel of the grid, how many subjects have it.
  std::vector<float> counts;
  /// Voxels that at least half of the subjects have, but too few to be analysed.
  std::size_t dropped_count = 0;
  std::vector<SubjectCoverage> subjects;
};

/// The fewest of `count` subjects that make up `fraction`.
std::size_t compute_min_subject_count(double fraction, std::size_t count);

/// Keeps the voxels that `fraction` of each group covers, unless all subjects have the same value there.
/// `groups` numbers each subject's group from 0.
Sample load_sample(const SubjectMaps& maps, std::span<const int> groups, double fraction, Coverage& coverage);

/// The subjects whose maps are on another scale than the majority's: a factor of over 4 separates their
/// `scale` from that of every subject in the majority.
std::vector<std::size_t> find_scale_outliers(const Coverage& coverage);

}  // namespace deltabold::inference
