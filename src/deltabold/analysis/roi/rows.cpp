#include "deltabold/analysis/roi/rows.hpp"

namespace deltabold::analysis {

std::span<const io::RowField<RegionRow>> RegionRow::list_fields() {
  static const io::RowField<RegionRow> fields[]{
      {"roi", &RegionRow::roi},
      {"n_voxels", &RegionRow::n_voxels},
      {"volume_mm3", &RegionRow::volume_mm3},
      {"x_mm", &RegionRow::x_mm},
      {"y_mm", &RegionRow::y_mm},
      {"z_mm", &RegionRow::z_mm},
      {"chosen_by", &RegionRow::chosen_by},
  };
  return fields;
}

std::span<const io::RowField<RoiValueRow>> RoiValueRow::list_fields() {
  static const io::RowField<RoiValueRow> fields[]{
      {"roi", &RoiValueRow::roi},
      {"effect", &RoiValueRow::effect},
      {"value", &RoiValueRow::value},
      {"n_voxels", &RoiValueRow::n_voxels},
      {"coverage", &RoiValueRow::coverage},
      {"value_left_out", &RoiValueRow::value_left_out},
      {"n_voxels_left_out", &RoiValueRow::n_voxels_left_out},
  };
  return fields;
}

std::span<const io::RowField<RoiTestRow>> RoiTestRow::list_fields() {
  static const io::RowField<RoiTestRow> fields[]{
      {"roi", &RoiTestRow::roi},
      {"effect", &RoiTestRow::effect},
      {"test", &RoiTestRow::test},
      {"n", &RoiTestRow::n},
      {"estimate", &RoiTestRow::estimate},
      {"ci_low", &RoiTestRow::ci_low},
      {"ci_high", &RoiTestRow::ci_high},
      {"statistic", &RoiTestRow::statistic},
      {"df1", &RoiTestRow::df1},
      {"df2", &RoiTestRow::df2},
      {"p", &RoiTestRow::p},
      {"p_corrected", &RoiTestRow::p_corrected, true},
      {"left_out", &RoiTestRow::is_left_out},
      {"circular", &RoiTestRow::is_circular},
      {"decisive_participant", &RoiTestRow::decisive_participant, true},
  };
  return fields;
}

std::span<const io::RowField<CorrelationRow>> CorrelationRow::list_fields() {
  static const io::RowField<CorrelationRow> fields[]{
      {"name", &CorrelationRow::name},
      {"roi", &CorrelationRow::roi},
      {"n", &CorrelationRow::n},
      {"r", &CorrelationRow::r},
      {"ci_low", &CorrelationRow::ci_low},
      {"ci_high", &CorrelationRow::ci_high},
      {"p", &CorrelationRow::p},
      {"p_corrected", &CorrelationRow::p_corrected},
      {"rho", &CorrelationRow::rho},
      {"p_rho", &CorrelationRow::p_rho},
      {"r_robust", &CorrelationRow::r_robust},
      {"p_robust", &CorrelationRow::p_robust},
      {"p_perm", &CorrelationRow::p_perm},
      {"circular", &CorrelationRow::is_circular},
      {"effect", &CorrelationRow::effect},
      {"with", &CorrelationRow::with},
      {"left_out", &CorrelationRow::is_left_out, true},
      {"decisive_participant", &CorrelationRow::decisive_participant, true},
  };
  return fields;
}

std::span<const io::RowField<InfluenceRow>> InfluenceRow::list_fields() {
  static const io::RowField<InfluenceRow> fields[]{
      {"name", &InfluenceRow::name},
      {"roi", &InfluenceRow::roi},
      {"participant_id", &InfluenceRow::participant_id},
      {"value", &InfluenceRow::value},
      {"with", &InfluenceRow::with},
      {"r_without", &InfluenceRow::r_without},
      {"cooks_distance", &InfluenceRow::cooks_distance},
      {"value_adjusted", &InfluenceRow::value_adjusted},
      {"with_adjusted", &InfluenceRow::with_adjusted},
  };
  return fields;
}

}  // namespace deltabold::analysis
