#include <fmt/core.h>

#include <cmath>
#include <map>

#include "deltabold/io/nifti.hpp"
#include "tests/end_to_end/report/studies.hpp"
#include "tests/figures/markup.hpp"

namespace deltabold::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;

const std::string design = R"(
designs:
  d: {events: {outcome: {onset: outcome_onset, modulators: {r: reward, v: q.q_chosen}, standardise: true}}}
)";
const std::string images = "dataset: {bids: bids, preprocessed: bids/derivatives/fmriprep}\n";

std::string read_page(const Workspace& study) { return read_file(study / "out/report.html"); }
std::vector<std::string> list_sections(const Workspace& study) {
  return extract_delimited(read_page(study), "<section id=\"", "\"");
}
std::string read_section(const Workspace& study, const std::string& id) {
  return extract_delimited(read_page(study), "<section id=\"" + id, "</section>").at(0);
}

/// Half a unit of the last digit that is shown.
double get_rounding_tolerance(const std::string& shown) {
  const std::size_t mark = std::min(shown.find('e'), shown.size());
  const std::size_t point = shown.find('.');
  const int decimals = point == std::string::npos ? 0 : int(mark - point - 1);
  return 0.5000001 * std::pow(10, (mark < shown.size() ? std::stoi(shown.substr(mark + 1)) : 0) - decimals);
}

/// Sets each number of each table that names its file against that file. Returns the files.
std::vector<std::string> compare_tables(const Workspace& study) {
  std::vector<std::string> files;
  for (const std::string& markup : extract_delimited(read_page(study), "<table data-source=\"", "</table>")) {
    const io::Table table = study.read_result(files.emplace_back(markup.substr(0, markup.find('"'))));
    const std::vector<std::string> columns = extract_delimited(markup, "data-column=\"", "\"");
    int compared = 0;
    for (const std::string& row : extract_delimited(markup, "<tr data-row=\"", "</tr>")) {
      const std::vector<std::string> cells = extract_delimited(row, "<td", "</td>");
      EXPECT_EQ(cells.size(), columns.size());
      for (std::size_t i = 0; i < cells.size(); ++i) {
        if (!cells[i].starts_with(">")) continue;  // text
        const std::map<std::string, std::string> words{
            {">yes", "1"}, {">no", "0"}, {">+", "1"}, {">−", "-1"}};
        const std::string shown = words.contains(cells[i]) ? words.at(cells[i]) : cells[i].substr(1);
        const double value = table.get_numbers(columns[i]).at(std::stoul(row));
        SCOPED_TRACE(files.back() + " " + columns[i] + " " + shown);
        EXPECT_EQ(shown.empty() || shown == "n/a", std::isnan(value));
        if (std::isnan(value)) continue;
        EXPECT_NEAR(std::stod(shown), value, get_rounding_tolerance(shown));
        ++compared;
      }
    }
    EXPECT_GT(compared, 0) << files.back();
  }
  return files;
}

TEST(Report, MatchesResultTablesForExternalMaps) {
  const Workspace study;
  const ProcessResult outcome =
      run_expecting_success({"run", study.write_file("study.yaml", "output: out" + write_map_study(study))});
  EXPECT_THAT(list_sections(study), ElementsAre("summary", "maps", "rois", "methods"));
  EXPECT_THAT(compare_tables(study), IsSupersetOf({"designs/d/group/contrast-a_test-mean_clusters.tsv",
                                                   "rois/correlations.tsv", "rois/tests.tsv"}));

  const io::Table correlations = study.read_result("rois/correlations.tsv");
  const std::string r = fmt::format("r = {:.3f}", correlations.get_numbers("r")[0]);
  EXPECT_THAT(read_section(study, "summary"),
              contains_substrings({r, "2 significant clusters", "&#34;NA&#34; is n/a"}));
  EXPECT_THAT(read_file(study / "out/figures/correlation_plain.svg"), HasSubstr(r));
  EXPECT_THAT(outcome.log, HasSubstr(r));
  EXPECT_THAT(outcome.out, HasSubstr((study / "out/report.html").string()));
  EXPECT_THAT(read_section(study, "methods"),
              contains_substrings({"made with other software", "permutation", "Nichols TE, Holmes AP"}));
  EXPECT_THAT(read_section(study, "methods"), Not(HasSubstr("Worsley")));
}

TEST(Report, MethodsStateWhatEachTestAdjustsForAndAssumes) {
  const Workspace study;
  study.run_command(write_map_study(study) + R"(
group:
  permutations: 100
  tests:
    pooled: {effect: d.a, between: group, variance: equal, adjust: [age], threshold: {correction: none}}
    ratio: {effect: d.a, between: group, variance: spm, threshold: {correction: voxel_fdr}})",
                    "run");
  EXPECT_THAT(read_section(study, "methods"),
              contains_substrings({"adjusted for age, with equal variances.", "in one ratio",
                                   "d.a with score, adjusted for age."}));
  EXPECT_THAT(read_section(study, "methods"), Not(testing::ContainsRegex("[.][A-Z]")));
}

TEST(Report, MethodsStateFixedAndFreeParameters) {
  const Workspace study;
  study.write_table("trials.tsv",
                    "subject session choice reward\n1 a 1 1\n1 a 2 -1\n1 a 2 0\n1 b 1 1\n1 b 1 0\n");
  study.run_command(R"(
dataset: {events: trials.tsv, subject: subject, sessions: separate}
models:
  q: {type: q_learning, settings: {rates: separate}, parameters: {beta: 3}, bounds: {alpha_gain: [0, 0.5]}, shared: [alpha_loss]})",
                    "run");
  EXPECT_THAT(
      read_section(study, "methods"),
      contains_substrings({"rates: separate", "beta at 3", "free parameters (alpha_gain and alpha_loss)",
                           "[0, 0.5] for alpha_gain"}));
}

TEST(Report, SavesFigureTablesWithEscapedFormulas) {
  const Workspace study;
  study.run_command(write_map_study(study), "run");
  const std::vector<std::string> names = extract_delimited(read_page(study), "<figure id=\"", "\"");
  EXPECT_THAT(names,
              IsSupersetOf({"map_d_a_mean", "rois", "rois_d", "correlation_plain", "correlation_partial"}));
  for (const std::string& name : names) {
    EXPECT_THAT(read_file(study / "out/figures" / (name + ".svg")), testing::StartsWith("<svg"));
    EXPECT_THAT(read_file(study / "out/figures" / (name + ".tsv")), Not(testing::ContainsRegex("[\t\n]=")));
  }
}

TEST(Report, DrawsLeftHemisphereEffectNearLeftLabel) {
  const Workspace study;
  // A template that is stored the other way round from the maps.
  io::write_image(study / "template.nii", {{4, 4, 3}, {{{20, 0, 0, -30}, {0, 20, 0, -30}, {0, 0, 20, -20}}}},
                  std::vector<float>(48, 1));
  study.run_command(write_map_study(study) + "report: {template: template.nii}", "run");
  const std::string figure =
      extract_delimited(read_page(study), "<figure id=\"map_d_a_mean", "</figure>").at(0);
  const std::vector<std::string> panels = extract_delimited(figure, "<svg", "</svg>");
  EXPECT_EQ(find_nearest_sides(panels.at(0)), "ALL");
  EXPECT_EQ(find_nearest_sides(panels.at(1)), "ALL");
  EXPECT_THAT(figure, contains_substrings({"template.nii", "formed at p &#60; 0.001", "family-wise error"}));
}

TEST(Report, StatesWhenCorrectionIsUnavailable) {
  const Workspace study;
  study.run_command(write_map_study(study) + "group: {permutations: 0}", "run");
  EXPECT_THAT(read_section(study, "maps"), contains_substrings({"could not be made", "uncorrected"}));
  EXPECT_THAT(read_section(study, "summary"), Not(HasSubstr("significant")));
  EXPECT_THAT(read_section(study, "methods"), HasSubstr("could not be made"));
}

TEST(Report, OmitsStaleResults) {
  const Workspace study;
  const std::string config = write_map_study(study);
  study.run_command(config, "run");
  study.run_command(config.substr(0, config.find("rois:")), "report");
  EXPECT_THAT(list_sections(study), ElementsAre("summary", "maps", "methods"));
  EXPECT_FALSE(fs::exists(study / "out/figures/rois.svg"));
}

TEST(Report, HasOnlySectionsOfStagesThatRan) {
  const Workspace study;
  const std::string models = write_bandit_study(study, 3, false) + R"(
behaviour: {stay: {mean: choice == previous(choice), by: [previous(reward)]}}
statistics: {groups: {of: [q.alpha], between: {group: [a, b]}}}
)";
  study.run_command("dataset: {bids: bids, exclude: {sub-06: asleep}}" + models, "run");
  EXPECT_THAT(list_sections(study), ElementsAre("summary", "behaviour", "methods"));
  EXPECT_THAT(compare_tables(study), IsSupersetOf({"models/comparison.tsv", "models/q/summary.tsv",
                                                   "models/q/parameters.tsv", "statistics/tests.tsv"}));
  EXPECT_THAT(read_section(study, "summary"), contains_substrings({"sub-06", "asleep", "best of 2 models"}));
  EXPECT_THAT(read_section(study, "methods"),
              contains_substrings({"mode of the posterior", "maximum likelihood", "Li J, Daw ND"}));

  // The figure's mean for one group, worked out from the participants' own rows.
  const io::Table participants = study.read_result("behaviour/stay.tsv");
  const io::Table drawn = study.read_result("figures/behaviour_stay.tsv");
  const std::vector<double> observed = participants.get_numbers("observed");
  const std::size_t row =
      std::ranges::find(drawn.get_cells("source"), "observed") - drawn.get_cells("source").begin();
  EXPECT_NEAR(drawn.get_numbers("mean").at(row), (observed[0] + observed[2] + observed[4]) / 3, 1e-12);

  study.run_command("dataset: {bids: bids, tr: 2, scans: 100}" + models + design +
                        "first_level: {hrf: glover, high_pass: 90}",
                    "run");
  EXPECT_THAT(list_sections(study), ElementsAre("summary", "behaviour", "designs", "methods"));
  EXPECT_THAT(
      read_section(study, "methods"),
      contains_substrings({"Glover GH", "cut-off of 90 s", "“v” (q.q_chosen)", "standard deviation"}));
  EXPECT_THAT(read_section(study, "methods"), Not(HasSubstr("fitted to each voxel")));
}

TEST(Report, ShowsFirstLevelOfTooFewSubjectsAsUncorrected) {
  const Workspace study;
  study.run_command(
      images + write_bandit_study(study, 1, true) + design + "rois: {s: {sphere: [-12, 10, -6], radius: 12}}",
      "run");
  EXPECT_THAT(list_sections(study),
              ElementsAre("summary", "behaviour", "designs", "quality", "maps", "rois", "methods"));
  EXPECT_THAT(read_section(study, "maps"), contains_substrings({"d.r of sub-01", "d.r of sub-02",
                                                                "uncorrected", "the anatomy of sub-01"}));
  EXPECT_THAT(read_section(study, "maps"), Not(HasSubstr("significant")));
}

TEST(Report, IsTheSameWhenResumedOrRerunOnOtherThreads) {
  const Workspace study;
  const std::string config =
      images + write_bandit_study(study, 2, true) + design + "group: {permutations: 16}";
  study.run_command(config, "run");
  const std::string whole = read_page(study);
  EXPECT_EQ(whole.find(study.get_path().string()), std::string::npos);
  study.run_command(config, "report");
  EXPECT_TRUE(read_page(study) == whole);
  for (const char* command : {"first-level", "run"})
    run_expecting_success({command, study / "study.yaml", "--output", study / "other", "--threads", "1"});
  EXPECT_TRUE(read_file(study / "other/report.html") == whole);
}

TEST(Report, ExcludesAnatomyOutsideBrainMask) {
  const Workspace study;
  const std::string config = images + write_bandit_study(study, 1, true) + design;
  const std::string files = study / "bids/derivatives/fmriprep/sub-01";
  const auto render_page = [&](float brain, float face) {
    io::Image head = io::read_volume(
        files + "/func/sub-01_task-bandit_run-1_space-MNI152NLin2009cAsym_desc-brain_mask.nii.gz");
    for (std::size_t i = 0; i < head.values.size(); ++i)
      head.values[i] = head.values[i] > 0 ? brain + float(i % 2) : face;
    io::write_image(files + "/anat/sub-01_space-MNI152NLin2009cAsym_desc-preproc_T1w.nii.gz", head.grid,
                    head.values);
    study.run_command(config, "report");
    return read_page(study);
  };
  const std::string faceless = render_page(1, 0);
  EXPECT_TRUE(render_page(1, 5) == faceless);
  EXPECT_FALSE(render_page(3, 0) == faceless);
}

TEST(Report, ReportsHighMotionSubjectsBySession) {
  const Workspace study;
  for (const std::string stem :
       {"sub-1_ses-a", "sub-1_ses-b", "sub-2_ses-a", "sub-2_ses-b", "sub-3_ses-a", "sub-3_ses-b"}) {
    study.write_bold(stem + ".nii", 20);
    study.write_table(stem + ".tsv", "onset duration\n4 2\n20 2\n");
    std::string motion = "framewise_displacement\n";
    for (int scan = 0; scan < 20; ++scan) motion += stem == "sub-2_ses-b" ? "0.75\n" : "0.1\n";
    study.write_file(stem + ".txt", motion);
  }
  study.run_command(R"(
dataset:
  events: sub-{subject}_ses-{session}.tsv
  bold: sub-{subject}_ses-{session}.nii
  confounds: sub-{subject}_ses-{session}.txt
  sessions: separate
designs: {d: {events: {e: {}}}}
first_level: {confounds: []}
rois: {all: {sphere: [3, 3, 3], radius: 6}})",
                    "run");
  EXPECT_THAT(extract_delimited(read_section(study, "summary"), "<td class=\"text\">", "<"),
              ElementsAre("sub-2_ses-b", HasSubstr("0.750")));
  const std::string figure = read_file(study / "out/figures/rois_d.svg");
  EXPECT_EQ(find_labels(figure, "all, ses-a").size() + find_labels(figure, "all, ses-b").size(), 2);
}

TEST(Report, PlotsRecoveryResults) {
  const Workspace study;
  const std::string config =
      "dataset: {bids: bids}" + write_bandit_study(study, 4, false) + "report: {recovery: bids/recovery}";
  run_expecting_success({"recover", study / "simulation.yaml"});
  study.run_command(config, "report");
  const io::Table estimates = io::read_table(study / "bids/recovery/estimates.tsv");
  std::size_t dots = 0;
  for (const std::string& figure : extract_delimited(read_page(study), "<figure id=\"recovery_", "</figure>"))
    dots += extract_delimited(figure, "<circle", ">").size();
  EXPECT_EQ(dots, estimates.get_row_count());
}

TEST(Report, RejectsUnknownReferencesBeforeAnalysis) {
  const Workspace study;
  EXPECT_THAT(
      study.expect_input_error(write_map_study(study) + "report: {subject: 9, template: none.nii, recovery: "
                                                        "none, by: colour, overlaps: {o: [d.a, d.b]}}",
                               "run"),
      contains_substrings({"no participant \"9\"", "none.nii", "deltabold recover", "colour", "d.b"}));
}

}  // namespace
}  // namespace deltabold::test
