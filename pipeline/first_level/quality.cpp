#include "pipeline/first_level/quality.hpp"

#include "pipeline/load/confounds.hpp"

namespace deltabold::pipeline {

std::vector<double> read_displacement(const Run& run) {
  std::vector<double> displacements;
  if (run.confound_files.empty()) return displacements;
  // A table that the fit needs has already been validated; errors in any other table must not stop the fit.
  ErrorCollector().try_action([&] { displacements = ConfoundTables(run).read_displacement(); });
  return displacements;
}

}  // namespace deltabold::pipeline
