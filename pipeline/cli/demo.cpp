#include "pipeline/cli/demo.hpp"

#include <fmt/core.h>

#include <boost/algorithm/string/replace.hpp>

#include "deltabold/io/file.hpp"
#include "pipeline/plan/analysis.hpp"
#include "pipeline/runtime/embedded.hpp"
#include "pipeline/runtime/log.hpp"
#include "pipeline/simulate/simulate.hpp"

namespace deltabold::pipeline {
namespace {

namespace fs = std::filesystem;

/// The shipped config, with the demo's directories. An existing config is kept, since the user may edit it.
Node make_demo_config(const fs::path& file, std::string_view shipped) {
  if (fs::exists(file)) {
    log_info(fmt::format("using {} as it is", file.string()));
  } else {
    std::string text(get_embedded_file(shipped));
    for (const char* sample : {"../../sample_bids", "../sample_bids"})
      boost::replace_all(text, sample, "bids");
    io::write_file(file, boost::replace_all_copy(text, "../results", "results"));
  }
  return read_yaml(file);
}

}  // namespace

void run_demo(const fs::path& directory, const Options& options) {
  if (fs::exists(directory) && !fs::is_directory(directory))
    throw InputError("output_conflict", {directory}, "this is a file", "name a directory for the demo");
  fs::create_directories(directory);
  run_simulate_command(make_demo_config(directory / "simulation.yaml", "configs/simulations/li_daw.yaml"),
                       {.force = options.force});
  run_analysis(make_demo_config(directory / "study.yaml", "configs/li_daw.yaml"), options, std::nullopt);
}

}  // namespace deltabold::pipeline
