#include "pipeline/report/underlays.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <fstream>

#include "pipeline/report/templates.hpp"

namespace deltabold::pipeline {
namespace {

namespace fs = std::filesystem;

/// More would change the picture little, and take long to read.
constexpr std::size_t max_subject_count = 6;

/// A picture is no reason to fail: an image may be a link to content that was never downloaded.
std::optional<io::Image> read_if_possible(const fs::path& file) {
  std::optional<io::Image> image;
  if (!file.empty()) ErrorCollector().try_action([&] { image = io::read_volume(file); });
  return image;
}

/// fMRIPrep's anatomical file of that kind, in the space of the BOLD images.
fs::path find_anatomical_file(const Study& study, const Subject& subject, const std::string& desc,
                              const std::string& suffix) {
  if (study.config.dataset.preprocessed.empty() || study.space.empty()) return {};
  const std::string space = study.space == "T1w" || study.space == "anat" ? "" : study.space;
  std::vector<fs::path> matches;
  std::error_code absent;
  for (const fs::directory_entry& entry :
       fs::recursive_directory_iterator(study.config.dataset.preprocessed / subject.get_id(), absent)) {
    const bids::File file = bids::parse_name(entry.path());
    if (entry.path().parent_path().filename() == "anat" && file.suffix == suffix &&
        file.extension.starts_with(".nii") && bids::get_entity(file.entities, "desc") == desc &&
        bids::get_space(file.entities) == space) {
      matches.push_back(entry.path());
    }
  }
  return matches.empty() ? fs::path() : std::ranges::min(matches);
}

/// The page is passed around, so it must not hold a face.
void keep_brain(io::Image& anatomy, const io::Image& mask) {
  const figures::Sampler inside(mask);
  for (std::size_t i = 0; i < anatomy.values.size(); ++i) {
    if (anatomy.values[i] != 0 && !(inside.sample_nearest(anatomy.grid.get_centre(i)) > 0))
      anatomy.values[i] = 0;
  }
}

io::Image average_images(const std::vector<io::Image>& images,
                         const std::function<io::Image(const io::Image&)>& on_grid) {
  io::Image mean = on_grid(images.front());
  for (std::size_t count = 2; count <= images.size(); ++count) {
    const io::Image next = on_grid(images[count - 1]);
    for (std::size_t i = 0; i < mean.values.size(); ++i)
      mean.values[i] += (next.values[i] - mean.values[i]) / float(count);
  }
  return mean;
}

}  // namespace

std::string Underlay::format_caption() const {
  return fmt::format("Slices show {}. {}", description,
                     renderer.get_anatomy().brain.grid.is_oriented()
                         ? "Coordinates are in mm, and the brain's left is on the left."
                         : "The images do not state their orientation, so left and right are not known.");
}

void check_template(const ReportConfig& config) {
  if (config.template_image.empty()) return;
  const io::Header header = io::read_header(config.template_image);
  io::require_one_volume(header);
  if (header.grid.is_oriented()) return;
  throw InputError("malformed_file", {config.template_image},
                   "this template has neither a qform nor an sform, so maps cannot be placed on it",
                   "give report.template an image that states its orientation");
}

const Underlay& Underlays::get_cached_underlay(const std::string& key,
                                               const std::function<Underlay()>& make) {
  const std::scoped_lock lock(mutex_);
  const auto known = cache_.find(key);
  return known != cache_.end() ? known->second : cache_.emplace(key, make()).first->second;
}

const Underlay& Underlays::get_design_underlay(const std::string& design) {
  if (!find_entry(results_.config.designs, design)->value.maps.empty())
    return get_cached_underlay("design " + design, [&] { return build_from_maps(design); });
  return get_cached_underlay("everyone",
                             [&] { return build_from_images(results_.study.list_selected_subjects()); });
}

const Underlay& Underlays::get_subject_underlay(std::size_t subject) {
  const std::vector<std::size_t> selected = results_.study.list_selected_subjects();
  // Three or more went through the group stage, which refuses a space of each participant's own.
  if (selected.size() >= 3)
    return get_cached_underlay("everyone", [&] { return build_from_images(selected); });
  return get_cached_underlay(results_.study.subjects[subject].get_name(),
                             [&] { return build_from_images({subject}); });
}

Underlay Underlays::build_from_images(const std::vector<std::size_t>& subjects) const {
  const Study& study = results_.study;
  std::vector<io::Image> masks;
  std::vector<io::Image> anatomies;
  std::vector<io::Image> means;
  std::vector<std::string> owners;
  for (std::size_t i = 0; i < std::min(subjects.size(), max_subject_count); ++i) {
    const Subject& subject = study.subjects[subjects[i]];
    std::optional<io::Image> mask = read_if_possible(subject.runs.front().mask);
    masks.push_back(
        mask ? std::move(*mask)
             : io::read_volume(results_.outputs / get_first_level_path(study, subject, "mask.nii.gz")));
    if (!results_.config.report.template_image.empty() || std::ranges::count(owners, subject.get_id()) > 0)
      continue;
    if (const fs::path mean = get_first_level_path(study, subject, "boldref.nii.gz");
        results_.outputs.has_current_file(mean))
      means.push_back(io::read_volume(results_.outputs / mean));
    if (std::optional<io::Image> anatomy =
            read_if_possible(find_anatomical_file(study, subject, "preproc", "T1w"))) {
      keep_brain(
          *anatomy,
          read_if_possible(find_anatomical_file(study, subject, "brain", "mask")).value_or(masks.back()));
      anatomies.push_back(std::move(*anatomy));
      owners.push_back(subject.get_id());
    }
  }
  if (anatomies.empty()) {
    const std::string subject_text = subjects.size() == 1 ? study.subjects[subjects[0]].get_id()
                                                          : format_count(means.size(), "participant");
    return assemble_underlay(masks, std::move(means), "the mean functional image of " + subject_text);
  }
  return assemble_underlay(masks, std::move(anatomies),
                           owners.size() == 1
                               ? "the anatomy of " + owners[0]
                               : fmt::format("the mean anatomy of {} participants", owners.size()));
}

Underlay Underlays::build_from_maps(const std::string& design) const {
  std::vector<io::Image> masks;
  for (const auto& entry : find_entry(results_.config.designs, design)->value.maps) {
    const auto has_map = [&](const Subject& subject) {
      return subject.maps.contains(design + "." + entry.name);
    };
    std::size_t count = 0;
    for (const Subject& subject : results_.study.subjects) {
      if (!has_map(subject) || ++count > max_subject_count / 2 || masks.size() == 2 * max_subject_count)
        continue;
      for (float& value :
           masks.emplace_back(io::read_volume(subject.maps.at(design + "." + entry.name))).values)
        value = std::abs(value);
    }
  }
  return assemble_underlay(masks, {}, "");
}

Underlay Underlays::assemble_underlay(const std::vector<io::Image>& masks, std::vector<io::Image> tissue,
                                      std::string description) const {
  const ReportConfig& config = results_.config.report;
  const bool uses_template = !config.template_image.empty() && masks.front().grid.is_oriented();
  if (uses_template) {
    tissue = {io::read_volume(config.template_image)};
    description = "the template " + config.template_image.filename().string();
  }
  std::vector<const io::Image*> all;
  all.reserve(masks.size() + tissue.size());
  for (const io::Image& mask : masks) all.push_back(&mask);
  for (const io::Image& image : tissue) all.push_back(&image);
  const io::Grid grid = figures::make_enclosing_grid(all);

  figures::Anatomy anatomy{
      {}, average_images(masks, [&](const io::Image& mask) { return figures::to_silhouette(mask, grid); })};
  if (tissue.empty()) {
    anatomy.brightness = anatomy.brain;
    for (float& value : anatomy.brightness.values) value *= 0.55F;
    description = "in grey where there are data, for want of an anatomical image (report.template)";
  } else {
    anatomy.brightness =
        average_images(tissue, [&](const io::Image& image) { return figures::to_brightness(image, grid); });
  }
  if (uses_template) {
    // It shows the whole brain, where the data may be a slab.
    for (std::size_t i = 0; i < grid.size(); ++i)
      anatomy.brain.values[i] = std::min(4 * anatomy.brightness.values[i], 1.0F);
  }
  const bool has_viewer = config.viewer && !get_viewer_library().empty() && grid.is_oriented();
  auto nifti =
      has_viewer ? std::make_shared<const std::string>(encode_nifti(anatomy.brightness, 1.0 / 64)) : nullptr;
  return {figures::BrainRenderer(std::move(anatomy)), std::move(description), std::move(nifti)};
}

std::string Underlays::encode_nifti(const io::Image& image, double step) const {
  static std::atomic<int> count = 0;
  const fs::path file =
      results_.outputs / ".deltabold" / fmt::format("viewer-{}-{}.nii.gz", getpid(), count++);
  io::ImageWriter writer(file, image.grid, {.int16_step = step});
  writer.write_volumes(image.values);
  writer.close();
  std::ifstream stream(file, std::ios::binary);
  fs::remove(file);
  return {std::istreambuf_iterator<char>(stream), {}};
}

}  // namespace deltabold::pipeline
