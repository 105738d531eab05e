#include "deltabold/analysis/first_level/rows.hpp"

namespace deltabold::analysis {

std::span<const io::RowField<RunQualityRow>> RunQualityRow::list_fields() {
  using Row = RunQualityRow;
  static const std::vector<io::RowField<Row>> fields{{"run", &Row::run},
                                                     {"scans", &Row::scan_count},
                                                     {"censored", &Row::censored_count},
                                                     {"mean_fd", &Row::mean_fd},
                                                     {"max_fd", &Row::max_fd},
                                                     {"voxels", &Row::voxel_count},
                                                     {"tsnr", &Row::tsnr},
                                                     {"autocorrelation", &Row::autocorrelation},
                                                     {"df", &Row::df}};
  return fields;
}

std::span<const io::RowField<SingleTrialRow>> SingleTrialRow::list_fields() {
  using Row = SingleTrialRow;
  static const std::vector<io::RowField<Row>> fields{
      {"volume", &Row::volume}, {"events_row", &Row::events_row}, {"onset", &Row::onset}};
  return fields;
}

std::span<const io::RowField<ParticipantQualityRow>> ParticipantQualityRow::list_fields() {
  using Row = ParticipantQualityRow;
  static const std::vector<io::RowField<Row>> fields{{"participant_id", &Row::participant_id},
                                                     {"session", &Row::session},
                                                     {"runs", &Row::run_count},
                                                     {"censored", &Row::censored_count},
                                                     {"mean_fd", &Row::mean_fd},
                                                     {"max_fd", &Row::max_fd},
                                                     {"voxels", &Row::voxel_count},
                                                     {"tsnr", &Row::tsnr},
                                                     {"autocorrelation", &Row::autocorrelation}};
  return fields;
}

}  // namespace deltabold::analysis
