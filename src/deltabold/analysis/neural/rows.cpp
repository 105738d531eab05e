#include "deltabold/analysis/neural/rows.hpp"

namespace deltabold::analysis {

std::span<const io::RowField<DesignEvidenceRow>> DesignEvidenceRow::list_fields() {
  using Row = DesignEvidenceRow;
  static const io::RowField<Row> fields[] = {
      {"comparison", &Row::comparison},     {"roi", &Row::roi},       {"design", &Row::design},
      {"log_evidence", &Row::log_evidence}, {"method", &Row::method}, {"n_voxels", &Row::voxel_count}};
  return fields;
}

std::span<const io::RowField<DesignSelectionRow>> DesignSelectionRow::list_fields() {
  using Row = DesignSelectionRow;
  static const io::RowField<Row> fields[] = {{"comparison", &Row::comparison},
                                             {"roi", &Row::roi},
                                             {"design", &Row::design},
                                             {"n", &Row::n},
                                             {"log_evidence", &Row::log_evidence},
                                             {"sem", &Row::sem},
                                             {"wins", &Row::win_count},
                                             {"frequency", &Row::frequency},
                                             {"exceedance", &Row::exceedance},
                                             {"protected_exceedance", &Row::protected_exceedance},
                                             {"omnibus_risk", &Row::omnibus_risk},
                                             {"left_out", &Row::is_left_out},
                                             {"circular", &Row::is_circular},
                                             {"predicts", &Row::is_predictive, true}};
  return fields;
}

std::span<const io::RowField<DesignLabelRow>> DesignLabelRow::list_fields() {
  using Row = DesignLabelRow;
  static const io::RowField<Row> fields[] = {{"index", &Row::index}, {"name", &Row::name}};
  return fields;
}

std::span<const io::RowField<DesignExtentRow>> DesignExtentRow::list_fields() {
  using Row = DesignExtentRow;
  static const io::RowField<Row> fields[] = {{"design", &Row::design}, {"n_voxels", &Row::voxel_count}};
  return fields;
}

std::span<const io::RowField<SweepValueRow>> SweepValueRow::list_fields() {
  using Row = SweepValueRow;
  static const io::RowField<Row> fields[] = {{"sweep", &Row::sweep},
                                             {"roi", &Row::roi},
                                             {"value", &Row::value},
                                             {"log_evidence", &Row::log_evidence},
                                             {"effect", &Row::effect}};
  return fields;
}

std::span<const io::RowField<SweepPeakRow>> SweepPeakRow::list_fields() {
  using Row = SweepPeakRow;
  static const io::RowField<Row> fields[] = {{"sweep", &Row::sweep},
                                             {"roi", &Row::roi},
                                             {"fitted", &Row::fitted},
                                             {"peak", &Row::peak},
                                             {"log_evidence", &Row::log_evidence},
                                             {"n_voxels", &Row::voxel_count}};
  return fields;
}

std::span<const io::RowField<SweepGroupRow>> SweepGroupRow::list_fields() {
  using Row = SweepGroupRow;
  static const io::RowField<Row> fields[] = {{"sweep", &Row::sweep},
                                             {"roi", &Row::roi},
                                             {"parameter", &Row::parameter},
                                             {"value", &Row::value},
                                             {"n", &Row::n},
                                             {"log_evidence", &Row::log_evidence},
                                             {"sem", &Row::sem},
                                             {"effect", &Row::effect},
                                             {"ci_low", &Row::ci_low},
                                             {"ci_high", &Row::ci_high},
                                             {"t", &Row::t},
                                             {"p", &Row::p},
                                             {"left_out", &Row::is_left_out},
                                             {"circular", &Row::is_circular},
                                             {"p_corrected", &Row::p_corrected, true}};
  return fields;
}

std::span<const io::RowField<TimeCourseValueRow>> TimeCourseValueRow::list_fields() {
  using Row = TimeCourseValueRow;
  static const io::RowField<Row> fields[] = {{"time_course", &Row::time_course},
                                             {"roi", &Row::roi},
                                             {"level", &Row::level},
                                             {"time", &Row::time},
                                             {"value", &Row::value},
                                             {"n_events", &Row::event_count},
                                             {"n_voxels", &Row::voxel_count}};
  return fields;
}

std::span<const io::RowField<TimeCourseGroupRow>> TimeCourseGroupRow::list_fields() {
  using Row = TimeCourseGroupRow;
  static const io::RowField<Row> fields[] = {{"time_course", &Row::time_course},
                                             {"roi", &Row::roi},
                                             {"level", &Row::level},
                                             {"time", &Row::time},
                                             {"n", &Row::n},
                                             {"mean", &Row::mean},
                                             {"sem", &Row::sem},
                                             {"left_out", &Row::is_left_out},
                                             {"circular", &Row::is_circular}};
  return fields;
}

}  // namespace deltabold::analysis
