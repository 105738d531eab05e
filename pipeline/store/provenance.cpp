#include "pipeline/store/provenance.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "pipeline/fingerprint/version.hpp"
#include "pipeline/store/input_files.hpp"

namespace deltabold::pipeline {
namespace {

namespace fs = std::filesystem;

const fs::path resolved_config_file = "config.resolved.yaml";

/// Lists input files with their sizes and hashes, reading each once however many participants share it.
class InputListFormatter {
 public:
  explicit InputListFormatter(const fs::path& output) : output_(fs::absolute(output).lexically_normal()) {}

  std::string format_list(const PathSet& files) {
    io::Table table({"file", "bytes", "hash"});
    for (const fs::path& file : files) {
      if (!fs::is_regular_file(file)) continue;
      std::string& hash = hashes_[file];
      if (hash.empty()) hash = hash_file(file);
      table.add_row({fs::absolute(file).lexically_normal().lexically_proximate(output_).string(),
                     fs::file_size(file), hash});
    }
    return io::to_tsv(table);
  }

 private:
  static std::string hash_file(const fs::path& file) {
    const bool is_image =
        file.extension() == ".gz" || file.extension() == ".nii" || file.extension() == ".img";
    return (is_image ? Fingerprint().add_sample(file) : Fingerprint().add_file(file)).get_digest();
  }

  fs::path output_;
  std::map<fs::path, std::string> hashes_;
};

}  // namespace

void write_subject_inputs(const Study& study, Outputs& outputs) {
  InputListFormatter formatter(outputs.get_root());
  for (const std::size_t i : study.list_selected_subjects()) {
    const Subject& subject = study.subjects[i];
    write_text_files({Stage::regressors, "inputs/", subject.get_name()},
                     {{"inputs/" + subject.get_name() + "_inputs.tsv",
                       formatter.format_list(list_subject_inputs(subject))}},
                     outputs);
  }
}

TextFiles format_provenance(const Study& study) {
  const fs::path& output = study.config.output;
  const nlohmann::ordered_json description{
      {"Name", "deltabold results"},
      {"BIDSVersion", "1.9.0"},
      {"DatasetType", "derivative"},
      {"GeneratedBy", {{{"Name", "deltabold"}, {"Version", get_version()}}}}};
  return {{"dataset_description.json", description.dump(2) + "\n"},
          {"inputs/study_inputs.tsv", InputListFormatter(output).format_list(list_study_inputs(study))},
          {resolved_config_file,
           fmt::format("# Written by deltabold {}, with every default. It can be run as it is.\n{}",
                       get_version(), to_yaml(study.config.get_resolved_node(), output))}};
}

std::string hash_provenance(const TextFiles& provenance) {
  Fingerprint hash = Fingerprint().add_text(get_build_fingerprint());
  for (const auto& [path, text] : provenance) hash.add_text(text);
  return hash.get_digest();
}

void write_provenance(const Study& study, const TextFiles& provenance, Outputs& outputs) {
  for (const auto& file : provenance) {
    std::error_code absent;
    if (file.first == resolved_config_file &&
        fs::equivalent(study.config.get_location().file, outputs / file.first, absent))
      continue;
    write_text_files({Stage::provenance, file.first}, {file}, outputs);
  }
}

}  // namespace deltabold::pipeline
