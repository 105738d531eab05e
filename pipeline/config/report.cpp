#include "pipeline/config/report.hpp"

#include "pipeline/config/config.hpp"

namespace deltabold::pipeline {

void ReportConfig::declare_keys(Keys& keys) {
  keys("title", title, "The page's title. Default: from the task's name.");
  keys("template", template_image,
       "An anatomical image in the maps' space, on any grid. Default: the study's own anatomy.");
  keys("by", by,
       "What splits participants into groups in the figures. Default: the first `between` or `within` column "
       "of a group "
       "test, else a column `group`.");
  keys("subject", subject, "Whose trials and design matrices are drawn. Default: the first participant.");
  keys("traces", traces, "Figures of that participant's trials: by title, the columns or signals to draw.");
  keys("overlaps", overlaps,
       "By name, two or three contrasts or tests to draw on one brain. Conjunctions get this unasked.");
  keys("recovery", recovery, "The `recovery` folder that `deltabold recover` wrote, to draw its results.");
  keys("viewer", viewer, "Whether the page holds the interactive viewer and its images.");
}

void ReportConfig::check_constraints() const {
  check_names(traces);
  check_names(overlaps);
  for (const auto& overlap : overlaps) {
    if (overlap.value.size() == 2 || overlap.value.size() == 3) continue;
    throw InputError("invalid_config", overlap.location, "an overlap takes two or three maps",
                     "list them: [design.a, design.b]");
  }
}

}  // namespace deltabold::pipeline
