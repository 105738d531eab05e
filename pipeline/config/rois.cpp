#include "pipeline/config/rois.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "deltabold/core/text.hpp"

namespace deltabold::pipeline {

int RoiConfig::get_side() const {
  return inside.filename() == "left" ? -1 : inside.filename() == "right" ? 1 : 0;
}

void RoiConfig::declare_keys(Keys& keys) {
  keys("sphere", sphere, "A sphere's centre, in mm.").set_item_count(3).set_range(-1000, 1000);
  keys("mask", mask, "An image on any grid.");
  keys("labels", labels, "An atlas on any grid. Each of its labels becomes the ROI `<name>.<label>`.");
  keys("conjunction", conjunction, "The conjunction to take a cluster from.");
  keys("cluster", cluster, "The test, or the contrast whose `mean` test, to take a cluster from.");
  keys("near", near, "Picks the cluster that comes closest to this point, in mm.")
      .set_item_count(3)
      .set_range(-1000, 1000);
  keys("radius", radius, "In mm: a sphere's radius, or how far from `near` a cluster may be (default 10).")
      .set_range(0, 500);
  keys("above", above, "The value that a mask's voxels must exceed. Default 0.");
  keys("names", names, "A table of the atlas's `index` and `name`. Default: the `.tsv` beside it, if any.");
  keys("label", label, "Labels of the atlas, by number or name, that together make one ROI.");
  keys("inside", inside, "Keeps only the part that is `left`, `right` or within a mask.");
  keys("space", space,
       "The space that the ROI is in. Needed only for data that are not in a template's space.");
}

void RoiConfig::check_constraints() const {
  using Names = std::vector<std::string>;
  const auto is_given = [&](const std::string& key) { return has_key(key); };
  const Names kinds{"sphere", "mask", "labels", "conjunction", "cluster"};
  if (std::ranges::count_if(kinds, is_given) != 1) {
    throw InputError("invalid_config", get_location(), "an ROI is defined in exactly one way",
                     "give one of: " + join_strings(kinds));
  }
  const std::vector<std::pair<std::string, Names>> belongs{{"near", {"conjunction", "cluster"}},
                                                           {"radius", {"sphere", "conjunction", "cluster"}},
                                                           {"above", {"mask"}},
                                                           {"names", {"labels"}},
                                                           {"label", {"labels"}}};
  for (const auto& [key, owners] : belongs) {
    if (has_key(key) && std::ranges::none_of(owners, is_given)) {
      throw InputError("invalid_config", get_location(key),
                       fmt::format("{} is valid only with {}", key, join_strings(owners, " or ")),
                       "remove it");
    }
  }
  if (has_key("sphere") && !radius)
    throw InputError("invalid_config", get_location(), "the sphere has no radius", "add radius, in mm");
  if ((has_key("conjunction") || has_key("cluster")) && near.empty()) {
    throw InputError("invalid_config", get_location(), "a cluster ROI requires the key near",
                     "add near: [x, y, z]");
  }
}

void CorrelationConfig::declare_keys(Keys& keys) {
  keys("rois", rois, "The ROIs. An atlas's name stands for all of its labels. Default: all ROIs.");
  keys("effect", effect, "The contrast, as `design.contrast`.").set_required();
  keys("with", covariate, "An expression over parameters, behaviour and participants' columns.")
      .set_required();
  CohortConfig::declare_keys(keys);
  keys("family", family, "Correlations of one family are corrected together. Default: all are one family.");
}

}  // namespace deltabold::pipeline
