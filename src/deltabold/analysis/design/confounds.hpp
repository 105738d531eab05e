#pragma once

#include <map>
#include <span>
#include <string>

#include "deltabold/core/diagnostic.hpp"
#include "deltabold/design/participant_design.hpp"

namespace deltabold::analysis {

struct NuisanceSpec {
  std::size_t dummy_volumes = 0;
  SourceLocation dummy_volumes_location;
  /// 0 for no filter.
  double high_pass_seconds = 0;
  SourceLocation high_pass_location;
};

/// Assembles one run's nuisance. All series have a value for each scan, including the dummy volumes. If a
/// scan is censored several times, the first call names its indicator column.
class NuisanceBuilder {
 public:
  /// Throws an InputError if the run is too short for the dummy volumes, or the filter is invalid for it.
  NuisanceBuilder(const NuisanceSpec& spec, std::size_t run_index, const std::string& run_stem,
                  const design::Sampling& sampling);

  /// Adds a centred confound. A column with a single 1 among 0s censors that scan instead.
  void add_confound(const std::string& name, std::span<const double> values);
  /// Censors each scan whose flag is positive.
  void censor_flagged_scans(const std::string& name, std::span<const double> flags);
  void censor_high_motion(std::span<const double> displacements, double max_displacement);

  design::RunNuisance build_nuisance() const;

 private:
  design::RunNuisance nuisance_;
  /// Column-major.
  std::vector<double> confound_values_;
  /// The name of each censored scan's indicator column, by the scan's index in the file.
  std::map<std::size_t, std::string> censored_;
};

}  // namespace deltabold::analysis
