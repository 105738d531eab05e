#pragma once

#include "pipeline/fit/fit.hpp"

namespace deltabold::pipeline {

void check_report(const Study& study, const ModelValues& values);

/// Writes report.html and its figures from the results in `outputs`.
/// Returns the main findings, to end the log with.
std::vector<std::string> run_report_stage(const Study& study, const ModelValues& values, Outputs& outputs);

}  // namespace deltabold::pipeline
