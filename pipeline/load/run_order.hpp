#pragma once

#include "deltabold/bids/run_order.hpp"
#include "pipeline/load/study.hpp"

namespace deltabold::pipeline {

/// The indices of one participant's `runs` in chronological order, by `dataset.order`, the labels, and
/// `acq_time` in the BIDS scans and sessions tables. `is_single_table` is that of bids::OrderSpec.
std::vector<std::size_t> order_runs(const Study& study, std::vector<bids::RunRecord> runs,
                                    bool is_single_table);

/// An entry of `dataset.order` that matches none of `runs` is an error.
void check_order_entries(const DatasetConfig& dataset, const std::vector<bids::Entities>& runs);

/// Warns of runs without events, whose trials the participant learned from but no model can.
void warn_of_missing_runs(const Study& study, const std::vector<Subject>& subjects);

}  // namespace deltabold::pipeline
