#pragma once

#include <vector>

#include "deltabold/inference/model.hpp"
#include "deltabold/inference/sample.hpp"

namespace deltabold::inference {

/// One-sample tests of all subjects but one, each in a single pass over the voxels.
class LeaveOneOut {
 public:
  /// The maps must have one component. A voxel needs `coverage` of the subjects that remain. `height` is a
  /// one-sided p.
  LeaveOneOut(SubjectMaps maps, double coverage, double height);

  /// The voxels where `sign` times t passes the height, without that subject. An index past the last
  /// subject omits no subject.
  space::Mask find_suprathreshold_voxels(std::size_t without, int sign) const;

 private:
  struct Moments {
    int count = 0;
    double mean = 0;
    double squares = 0;  // about the mean

    /// Welford's update: a weight of 1 adds a value and -1 takes it out.
    void update_moments(double value, int weight);
  };

  SubjectMaps maps_;
  double coverage_;
  std::vector<Moments> moments_;
  /// The t at the height, by the number of subjects.
  std::vector<double> critical_;
};

/// For each subject, the voxels where `sign` times z passes the one-sided p `height` when `model` is fitted
/// without that subject. One further mask omits no subject. To bound the number of fits, subjects whose
/// indices are equal modulo `max_fold_count` are omitted together.
std::vector<space::Mask> find_left_out_excursions(const Sample& sample, const Model& model, double height,
                                                  int sign, std::size_t max_fold_count = 20);

}  // namespace deltabold::inference
