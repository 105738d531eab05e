#pragma once

#include "pipeline/report/page.hpp"
#include "pipeline/report/results.hpp"

// Each adds to its chapter whatever the results hold, which may be nothing.
namespace deltabold::pipeline {

class Underlays;

void add_models(const Results& results, ReportSection& section);
void add_statistics(const Results& results, ReportSection& section);
void add_behaviour(const Results& results, ReportSection& section);
void add_trials(const Results& results, ReportSection& section);
void add_recovery(const Results& results, ReportSection& section);
void add_designs(const Results& results, ReportSection& section);
void add_quality(const Results& results, Underlays& underlays, ReportSection& section);
void add_maps(const Results& results, Underlays& underlays, ReportSection& section);
void add_subject_maps(const Results& results, Underlays& underlays, std::size_t index,
                      ReportSection& section);
void add_rois(const Results& results, Underlays& underlays, ReportSection& section);
void add_neural_analyses(const Results& results, Underlays& underlays, ReportSection& section);
void add_roi_test_findings(const Results& results, ReportSection& section);
void add_methods(const Results& results, ReportSection& section);

/// The title, what ran and what needs attention, around the finished chapters.
Report summarise_report(const Results& results, std::vector<ReportSection> sections);

/// These throw an InputError for what the `report` section names but the study lacks.
void check_traces(const Study& study, const ModelValues& values);
void check_recovery(const ReportConfig& config);
void check_overlaps(const Study& study, const ModelValues& values);

}  // namespace deltabold::pipeline
