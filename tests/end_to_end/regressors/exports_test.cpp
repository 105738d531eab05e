#include <nlohmann/json.hpp>

#include "deltabold/core/shell.hpp"
#include "tests/support/workspace.hpp"

namespace deltabold::test {
namespace {

namespace fs = std::filesystem;

/// Two runs, sampled 0.5 s into each TR of 2 s. The second has one win and no loss.
class Exports : public testing::Test, protected Workspace {
 protected:
  void SetUp() override {
    write_table("run-1.tsv", "onset duration type x\n4 0 win 1\n20 0 win 4\n33 3 loss 0\n");
    write_table("run-2.tsv", "onset duration type x\n6 0 win 2\n");
    for (const char* file : {"motion-1.tsv", "motion-2.tsv"}) {
      std::string text = "csf\n";
      for (int scan = 0; scan < 30; ++scan) text += std::to_string(scan % 3) + "\n";
      write_file(file, text);
    }
  }
  void export_design(const std::string& package, const std::string& loss = "loss") {
    directory_ = *this / "out/designs/d/export" / package / "sub-01";
    run_command(
        "dataset: {events: 'run-{run}.tsv', confounds: 'motion-{run}.tsv', tr: 2, scans: 30, start_time: "
        "0.5}\n"
        "first_level: {confounds: [csf]}\nexport: [" +
        package +
        "]\n"
        "designs: {d: {events: {win: {where: type == 'win', modulators: {x: x}}, " +
        loss + ": {where: type == 'loss'}}}}");
  }
  fs::path get_export_path(const std::string& ending) const { return directory_ / ("sub-01_" + ending); }
  double read_recorded_shift() const {
    return nlohmann::json::parse(read_file(get_export_path("run-1_timing.json")))["OnsetShift"];
  }
  /// What an interpreter prints when it runs `script` in the exports' folder.
  std::string run_script(const std::string& interpreter, const std::string& script) const {
    const std::string command = "cd " + quote_shell_word(directory_) + " && " + interpreter + " " +
                                quote_shell_word(write_file("check.m", script)) + " > " +
                                quote_shell_word(*this / "printed") + " 2>&1";
    EXPECT_EQ(std::system(command.c_str()), 0) << read_file(*this / "printed");
    return read_file(*this / "printed");
  }

  fs::path directory_;
};

TEST_F(Exports, OctaveLoadsSpmConditionsWithUnshiftedOnsetsAndCentredValues) {
  export_design("spm");
  EXPECT_EQ(read_recorded_shift(), 0);
  EXPECT_EQ(run_script("octave-cli --no-history", R"(
      c = load('sub-01_run-1_conditions.mat');
      printf('%s ', c.names{:}, c.pmod(1).name{:});
      printf('%g ', c.onsets{:}, c.durations{:}, c.pmod(1).param{1}, c.pmod(1).poly{1}, c.orth{:}, isempty(c.pmod(2).name));
      c = load('sub-01_run-2_conditions.mat');
      printf('%s ', c.names{:});
      printf('%g', isempty(c.pmod(1).name));)"),
            "win loss x 4 20 33 0 0 3 -1.5 1.5 1 0 0 1 win 1");
}

TEST_F(Exports, SpmBatchStoresTimingAndAveragesContrastsOverEstimableRuns) {
  export_design("spm", "\"it's lost\"");
  // These stubs of SPM's functions print the batch. tests/bench/exports.py runs it in SPM itself.
  EXPECT_EQ(run_script("octave-cli --no-history", R"(1;
      function spm(varargin), end
      function files = spm_select(varargin), files = 'bold.nii'; end
      function spm_jobman(action, batch)
        if nargin < 2, return; end
        if numel(batch) == 1
          spec = batch{1}.spm.stats.fmri_spec;
          timing = spec.timing;
          printf('%g ', timing.RT, (timing.fmri_t0 - 1) / timing.fmri_t, spec.sess.hpf, exist(spec.sess(2).multi{1}));
          printf('%s ', spec.sess(2).regress.name);
          return;
        end
        for c = batch{2}.spm.stats.con.consess, printf('%s %s ', c{1}.tcon.name, mat2str(c{1}.tcon.weights)); end
      end
      sub_01_batch)"),
            "2 0.25 128 128 2 csf win [0.5 0 0 0 0.5 0] x [0 1 0 0 0 0] it's lost [0 0 1 0 0 0] ");
}

TEST_F(Exports, FslOnsetsAreShiftedToMidTrAndAbsentEventIsEmpty) {
  export_design("fsl", "'[lost] $5'");
  EXPECT_EQ(read_recorded_shift(), 0.5);
  const io::Table modulator = io::read_matrix(get_export_path("run-1_desc-x_ev.txt"));
  EXPECT_THAT(modulator.get_numbers("1"), is_close_to({4.5, 20.5}));
  // An impulse of unit area lasts 0.1 s.
  EXPECT_THAT(modulator.get_numbers("2"), is_close_to({0.1, 0.1}));
  EXPECT_THAT(modulator.get_numbers("3"), is_close_to({-15, 15}));
  EXPECT_EQ(run_script("tclsh", R"(
      source sub-01_run-1_design.fsf
      puts "$fmri(evtitle3) $fmri(shape3) $fmri(tr) $fmri(npts) [file exists $fmri(custom3)]"
      source sub-01_run-2_design.fsf
      puts $fmri(shape3))"),
            "[lost] $5 3 2 30 1\n10\n");
  EXPECT_THAT(read_file(get_export_path("run-1_design.mat")),
              contains_substrings({"/NumWaves\t4\n/NumPoints\t30\n"}));
  EXPECT_THAT(read_file(get_export_path("run-1_design.con")),
              contains_substrings({"/Matrix\n1 0 0 0\n0 1 0 0\n0 0 1 0\n"}));
}

TEST_F(Exports, AfniOnsetsAreShiftedAndShortRunsArePadded) {
  export_design("afni");
  EXPECT_EQ(read_recorded_shift(), -0.5);
  EXPECT_EQ(read_file(get_export_path("desc-win_times.1D")), "3.5 19.5\n5.5 *\n");
  EXPECT_EQ(read_file(get_export_path("desc-x_timesAM1.1D")), "3.5*-1.5 19.5*1.5\n* *\n");
  EXPECT_THAT(
      run_script("bash",
                 "3dDeconvolve() { printf '%s|' \"$@\"; }\nexport -f 3dDeconvolve\n./sub-01_3dDeconvolve.sh"),
      contains_substrings({"-nodata|60|2|-concat|1D: 0 30|", "-local_times|",
                           "-stim_times_AM1|2|sub-01_desc-x_timesAM1.1D|SPMG1|", "SPMG1(3)"}));
}

TEST_F(Exports, NilearnKeepsUnmodulatedEventAndItsModelAllowsForAbsentOne) {
  export_design("nilearn");
  EXPECT_EQ(read_recorded_shift(), -0.5);
  const io::Table events = io::read_table(get_export_path("run-1_desc-modulated_events.tsv"));
  EXPECT_THAT(events.get_cells("trial_type"), testing::ElementsAre("win", "x", "win", "x", "loss"));
  EXPECT_THAT(events.get_numbers("onset"), is_close_to({3.5, 3.5, 19.5, 19.5, 32.5}));
  // nilearn's impulse lasts TR / 50, and its response has unit area, at which it peaks at 0.2105.
  const double epoch = 1 / 0.2105, impulse = epoch * 50 / 2;
  EXPECT_THAT(events.get_numbers("modulation"),
              is_close_to({impulse, -1.5 * impulse, impulse, 1.5 * impulse, epoch}, 0.05));
  EXPECT_THAT(io::read_table(get_export_path("run-1_desc-convolved_timeseries.tsv")).get_numbers("x"),
              is_close_to(make_impulse_regressor({4, 20}, {-1.5, 1.5}, 30, 0.5)));
  EXPECT_EQ(nlohmann::json::parse(read_file(get_export_path("smdl.json")))["Nodes"][0]["Model"]["X"].dump(),
            R"(["win","x_convolve[d]","los[s]","csf",1])");
  // The events have a column x too, which pybids would model in the run that lacks the regressor.
  EXPECT_EQ(io::read_table(get_export_path("run-1_desc-aliases_timeseries.tsv")).get_numbers("x_convolved"),
            io::read_table(get_export_path("run-1_desc-convolved_timeseries.tsv")).get_numbers("x"));
}

TEST_F(Exports, StatsModelNamesEachColumnAsItsTableDoesAndHasDriftTerms) {
  write_table("events.tsv", "onset duration v\n4 0 1\n30 0 4\n61 0 0\n90 0 2\n");
  run_command(
      "dataset: {events: events.tsv, tr: 2, scans: 70, start_time: 1}\nexport: [nilearn]\n"
      "designs: {d: {events: {cue: {modulators: {-V: -v}}}}}");
  directory_ = *this / "out/designs/d/export/nilearn/sub-01";
  EXPECT_EQ(nlohmann::json::parse(read_file(get_export_path("smdl.json")))["Nodes"][0]["Model"]["X"].dump(),
            R"(["cue","'-V","cosine00","cosine01",1])");
  EXPECT_THAT(read_file(get_export_path("desc-convolved_timeseries.tsv")), testing::StartsWith("cue\t'-V\n"));
  EXPECT_THAT(read_file(get_export_path("desc-confounds_timeseries.tsv")),
              testing::StartsWith("cosine00\tcosine01\n"));
}

TEST_F(Exports, AfniScriptLinksBothFilesOfPair) {
  write_bold("bold.nii", 30);
  std::string header = read_file(*this / "bold.nii");
  write_file("a pair.img", header.substr(352));
  header.replace(108, 4, 4, '\0').replace(344, 3, "ni1").resize(348);
  write_file("a pair.hdr", header);
  run_command(
      "dataset: {events: run-1.tsv, bold: a pair.img, start_time: 1}\nexport: [afni]\ndesigns: {d: {events: "
      "{cue: {duration: 0}}}}");
  directory_ = *this / "out/designs/d/export/afni/sub-01";
  EXPECT_THAT(run_script("bash", R"(
      3dTstat() { cmp "${@: -1}" "../../../../../../a pair.hdr" && cmp sub-01_afni-run0_input0.img "../../../../../../a pair.img"; }
      3dcalc() { :; }
      3dDeconvolve() { printf '%s|' "$@"; }
      export -f 3dTstat 3dcalc 3dDeconvolve
      ./sub-01_3dDeconvolve.sh)"),
              contains_substrings({"-mask|sub-01_mask.nii.gz|"}));
}

TEST_F(Exports, DoNotRequireUndownloadedMask) {
  write_bold("bold.nii", 30);
  std::filesystem::create_symlink("annex/absent", *this / "mask.nii");
  EXPECT_THAT(
      run_command(
          "dataset: {events: run-1.tsv, bold: bold.nii, mask: mask.nii, start_time: 1}\nexport: [spm]\n"
          "designs: {d: {events: {cue: {duration: 0}}}}"),
      contains_substrings({"the exports have no mask"}));
  EXPECT_THAT(read_file(*this / "out/designs/d/export/spm/sub-01/sub_01_batch.m"),
              contains_substrings({"spec.mask = {''}"}));
}

TEST_F(Exports, FeatOmitsFTestsAfterEmptyOneWithWarning) {
  EXPECT_THAT(
      run_command("dataset: {events: 'run-{run}.tsv', tr: 2, scans: 30, start_time: 1}\nexport: [fsl]\n"
                  "designs: {d: {events: {win: {where: type == 'win'}, loss: {where: type == 'loss'}},"
                  " contrasts: {first: [loss], second: [win, loss]}}}"),
      contains_substrings({"d.second", "sub-01_run-2"}));
  directory_ = *this / "out/designs/d/export/fsl/sub-01";
  EXPECT_THAT(read_file(get_export_path("run-1_design.fsf")), contains_substrings({"fmri(nftests_real) 2"}));
  EXPECT_THAT(read_file(get_export_path("run-2_design.fsf")), contains_substrings({"fmri(nftests_real) 0"}));
}

TEST_F(Exports, ColumnsWithOneFileLabelAreRejected) {
  EXPECT_THAT(
      expect_input_error(
          "dataset: {events: run-1.tsv, tr: 2, scans: 30, start_time: 1}\nexport: [afni]\nfirst_level: "
          "{hrf: canonical+time}\n"
          "designs: {d: {events: {cue: {where: type == 'win'}, cuetime: {where: type == 'loss'}}}}"),
      contains_substrings({"cue_time", "cuetime"}));
}

TEST_F(Exports, CheckReportsEveryRunWithMismatchedTr) {
  for (const std::string subject : {"01", "02"}) {
    for (const int index : {1, 2}) {
      const std::string stem = "sub-" + subject + "_run-" + std::to_string(index);
      write_file(stem + ".tsv", read_file(*this / ("run-" + std::to_string(index) + ".tsv")));
      write_bold(stem + ".nii", 40, index);
    }
  }
  const std::string config =
      "dataset: {events: 'sub-{subject}_run-{run}.tsv', bold: 'sub-{subject}_run-{run}.nii', start_time: "
      "0.5}\n"
      "designs: {d: {events: {cue: {duration: 0}}}}\n";
  EXPECT_THAT(expect_input_error(config + "export: [spm, fsl]", "check"),
              contains_substrings({"sub-01_run-2 of 2 s", "sub-02_run-2 of 2 s", "remove spm from export"}));
  run_command(config + "export: [fsl]", "check");
}

}  // namespace
}  // namespace deltabold::test
