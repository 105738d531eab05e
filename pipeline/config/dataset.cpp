#include "pipeline/config/dataset.hpp"

namespace deltabold::pipeline {

void DatasetConfig::declare_keys(Keys& keys) {
  keys("bids", bids, "The BIDS folder with the events.");
  keys("task", task, "The task's label. Needed if there are several.");
  keys("preprocessed", preprocessed,
       "fMRIPrep's output folder, or any BIDS folder of preprocessed BOLD. Leave out to make regressors "
       "only.");
  keys("space", space,
       "The space of the preprocessed images. Needed if there are several. `func` selects images without a "
       "`space` entity, and `MNIPediatricAsym+2` a cohort.");
  keys("entities", entities,
       "Further entities that choose between a run's files, as in `{res: 2}` or `{acq: slice}`. `n/a` "
       "selects the files without that entity.");
  keys("tr", tr, "The repetition time in seconds. Wins over sidecars and image headers.").set_range(0.02, 30);
  keys("scans", scans,
       "Scans per run, where no image or confounds table gives them: a number, or a list by run.")
      .set_range(2, 100'000);
  keys("start_time", start_time,
       "When each volume was taken, in seconds into its TR. Wins over the sidecar's `StartTime`.")
      .set_range(0, 30);
  keys("participants", participants, "The participants table, if not `participants.tsv`.");
  keys("events", events,
       "A path pattern with `{subject}`, `{session}`, `{run}` and `*`, or one table for everyone.");
  keys("bold", bold, "A path pattern for preprocessed BOLD. With `*`, it may match a series of 3D files.");
  keys("confounds", confounds,
       "A path pattern, or a list of them, for confounds tables or motion files. A run has the columns of "
       "all its tables.")
      .omit_unless_given();
  keys.add_enum_key(
      "motion_format", motion_format,
      {{"spm", io::MotionFormat::spm}, {"fsl", io::MotionFormat::fsl}, {"afni", io::MotionFormat::afni}},
      "The column order and units of motion files without a header. Needed unless their names or "
      "values establish it.");
  keys.add_enum_key("non_steady_state", censors_non_steady_state, {{"censor", true}, {"keep", false}},
                    "Whether the volumes that fMRIPrep flags as non-steady-state are left out of the fit.");
  keys("mask", mask, "A path pattern for brain masks.");
  keys("subject", subject, "In one events table for everyone, the column that names the participant.");
  keys("session", session,
       "The column that splits a table given by `events` into sessions. Default: `session`, if there.");
  keys("run", run, "The column that splits a table given by `events` into runs. Default: `run`, if there.");
  keys.add_enum_key(
      "sessions", sessions, {{"separate", Sessions::separate}, {"pooled", Sessions::pooled}},
      "Whether sessions are analysed separately or together. Required if a participant has several.");
  keys("order", order,
       "The chronological order of sessions or runs, as in `[ses-pre, ses-post]` or "
       "`[dir-PA_run-1, dir-AP_run-1]`. It must agree with `acq_time`.");
  keys.add_enum_key(
      "acq_time", uses_acq_time, {{"use", true}, {"ignore", false}},
      "Whether `acq_time` in the scans and sessions tables orders runs and sessions for learning.");
  keys("exclude", exclude,
       "Participants, sessions or runs with the reason, as in `{sub-03: asleep, sub-05_run-2: motion}`. An "
       "excluded run still counts for learning.");
}

void DatasetConfig::check_constraints() const {
  if (!subject.empty() && events.empty()) {
    throw InputError("invalid_config", get_location("subject"),
                     "\"subject\" names a column of one table for everyone",
                     "name that table as dataset.events");
  }
}

void JoinedTableConfig::declare_keys(Keys& keys) {
  keys("file", file, "A table of signals computed elsewhere.").set_required();
  keys("by", by, "The columns that identify a trial in both places, as in `[participant_id, run, trial]`.")
      .set_required();
}

void TrialsConfig::declare_keys(Keys& keys) {
  keys("where", where, "Which rows belong to trials. Default: all.");
  keys("starts", starts, "In files with several rows per trial, which row opens one.");
  keys("missed", missed, "Which trials were missed. Default: those whose response is `n/a`.");
  keys("order_by", order_by,
       "What orders the trials of a run in time, as in `[block, trial]`; `row` is the order of the rows. "
       "Default: the columns `trial` and `onset`, which must agree.");
  keys("options", options,
       "The options' labels in order. Default: their natural order over the whole study.");
  keys("tables", tables, "Tables to join to the trials. Their columns become `name.column`.");
  keys.add_remaining_keys(inputs, "A model's input. A column that already has the name needs no line.");
}

}  // namespace deltabold::pipeline
