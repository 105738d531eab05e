#include "pipeline/store/text_files.hpp"

#include "deltabold/core/text.hpp"

namespace deltabold::pipeline {

void write_text_files(const StepId& id, const TextFiles& texts, Outputs& outputs,
                      const std::vector<Diagnostic>& warnings) {
  Fingerprint contents;
  for (const auto& [path, text] : texts) contents.add_text(path.string()).add_text(text);
  for (const Diagnostic& warning : warnings)
    contents.add_text(format_error(warning)).add_text(join_strings(warning.scope));
  outputs.run_step(id, contents, [&](StepWriter& writer) {
    for (const auto& [path, text] : texts) writer.write_text(path, text);
    for (const Diagnostic& warning : warnings) writer.add_warning(warning);
  });
}

}  // namespace deltabold::pipeline
