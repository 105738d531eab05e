#pragma once

#include "pipeline/load/study.hpp"
#include "pipeline/store/text_files.hpp"

namespace deltabold::pipeline {

/// The files that describe a run of the whole study: its config, its inputs and the program.
TextFiles format_provenance(const Study& study);

/// Equal for commands that may share an output directory at once.
std::string hash_provenance(const TextFiles& provenance);

void write_provenance(const Study& study, const TextFiles& provenance, Outputs& outputs);

/// Lists each participant's own input files, with their hashes.
void write_subject_inputs(const Study& study, Outputs& outputs);

}  // namespace deltabold::pipeline
