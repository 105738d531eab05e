#include "pipeline/store/map_files.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "pipeline/load/space.hpp"

namespace deltabold::pipeline {

namespace fs = std::filesystem;

nlohmann::ordered_json describe_space(const Study& study) {
  // The prefixes of TemplateFlow's volumetric templates. Any other image is in the space of its inputs.
  static constexpr std::array templates{"MNI152Lin",  "MNI152NLin",  "MNI305",
                                        "MNIColin27", "MNIInfant",   "MNIPediatricAsym",
                                        "NKI",        "OASIS30ANTs", "UNCInfant"};
  const std::string space = find_space(study);
  const bool is_template =
      std::ranges::any_of(templates, [&](const char* prefix) { return space.starts_with(prefix); });
  const std::string name = space.substr(0, space.find_first_of("+_:"));
  nlohmann::ordered_json metadata{
      {"SpatialReference", is_template ? "https://github.com/templateflow/tpl-" + name : "orig"}};
  if (!space.empty()) metadata["Space"] = space;
  return metadata;
}

fs::path get_sidecar_path(fs::path image) { return image.replace_extension().replace_extension(".json"); }

void write_sidecar(const fs::path& image, const nlohmann::ordered_json& metadata, StepWriter& writer) {
  writer.write_text(get_sidecar_path(image), metadata.dump(2) + "\n");
}

void write_map(const Study& study, const fs::path& path, const io::Grid& grid, std::span<const float> values,
               StepWriter& writer, const io::Intent& intent) {
  io::write_image(writer.stage_file(path), grid, values, intent);
  write_sidecar(path, describe_space(study), writer);
}

void write_mask(const Study& study, const fs::path& path, const space::Mask& mask, StepWriter& writer) {
  write_map(study, path, mask.grid, mask.make_indicator(), writer);
}

}  // namespace deltabold::pipeline
