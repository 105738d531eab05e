#include "pipeline/load/space.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace deltabold::pipeline {

std::string find_space(const std::filesystem::path& file) {
  return bids::get_space(bids::parse_name(file).entities);
}

std::string find_space(const Study& study) {
  std::string space = study.space;
  for (const auto& map : study.subjects[study.list_selected_subjects().front()].maps) {
    if (space.empty()) space = find_space(map.second);
  }
  return space;
}

bool is_native_space(const std::string& space) {
  static const std::vector<std::string> native{"T1w",        "T2w",     "anat",   "func", "boldref",
                                               "individual", "scanner", "native", "orig"};
  return std::ranges::count(native, space) > 0;
}

void check_space(const Study& study, const std::string& space, const SourceLocation& location) {
  const std::string data = find_space(study);
  if (data.empty() || space == data) return;
  if (is_native_space(data) || is_native_space(space)) {
    throw InputError(
        "mixed_spaces", location,
        fmt::format("the data are in the space {}, but this ROI or atlas is assumed to be in {}", data,
                    space.empty() ? "a template's" : space),
        fmt::format("use the same space for both, or add space: {} to an ROI that is in it", data));
  }
  if (space.empty()) return;
  study.add_warning({"different_space", location,
                     fmt::format("this ROI or atlas is in the space {}, but the data are in {}", space, data),
                     fmt::format("use a version in {}", data)});
}

void warn_if_forms_disagree(const io::Header& header, Diagnostics& diagnostics) {
  if (!header.forms_disagree) return;
  diagnostics.add_warning({"conflicting_orientation",
                           {},
                           "the sform is used where an image's qform and sform disagree",
                           "check that the sform is the right one",
                           {header.header_file}});
}

}  // namespace deltabold::pipeline
