#include "deltabold/export/fsf.hpp"

#include <fmt/core.h>

#include <sstream>

#include "deltabold/core/text.hpp"
#include "deltabold/stats/linear_algebra.hpp"

namespace deltabold::exports {
namespace {

using Eigen::Index;

/// A design.fsf is a Tcl script, so text is escaped.
std::string format_tcl_text(std::string_view text) {
  std::string escaped = "\"";
  for (const char c : text) {
    if (std::string_view("\\\"$[]").find(c) != std::string_view::npos) escaped += '\\';
    escaped += c == '\n' ? ' ' : c;
  }
  return escaped + '"';
}

class Fsf {
 public:
  void set_option(std::string_view key, const auto& value) {
    text_ += fmt::format("set fmri({}) {}\n", key, value);
  }
  void set_file(std::string_view array, const std::filesystem::path& file) {
    text_ += fmt::format("set {}(1) {}\n", array, format_tcl_text(file.string()));
  }
  /// Pairs of key and value, separated by spaces.
  void set_options(std::string_view comment, std::string_view pairs) {
    text_ += fmt::format("\n# {}\n", comment);
    std::istringstream words{std::string(pairs)};
    for (std::string key, value; words >> key >> value;) set_option(key, value);
  }
  const std::string& get_text() const { return text_; }

 private:
  std::string text_ = "# A first-level FEAT design, written by deltabold.\n";
};

void set_evs(Fsf& fsf, const Settings& settings, const std::vector<FeatEv>& evs) {
  constexpr int double_gamma = 3;
  fsf.set_options("Explanatory variables. Centring and orthogonalisation are already in their files.",
                  fmt::format("evs_orig {0} evs_real {0} evs_vox 0", evs.size()));
  for (std::size_t n = 1; n <= evs.size(); ++n) {
    const FeatEv& ev = evs[n - 1];
    fsf.set_options(
        fmt::format("EV {}", n),
        fmt::format("shape{0} {1} convolve{0} {2} convolve_phase{0} 0 tempfilt_yn{0} 0 deriv_yn{0} 0 "
                    "gammasigma{0} 3 gammadelay{0} 6",
                    n, int(ev.shape), ev.shape == FeatEv::Shape::three_columns ? double_gamma : 0));
    fsf.set_option(fmt::format("evtitle{}", n), format_tcl_text(ev.name));
    fsf.set_option(fmt::format("custom{}", n),
                   format_tcl_text(ev.file.empty() ? "" : (settings.output_directory / ev.file).string()));
    for (std::size_t other = 0; other <= evs.size(); ++other)
      fsf.set_option(fmt::format("ortho{}.{}", n, other), 0);
  }
}

void set_contrasts(Fsf& fsf, const FslContrasts& contrasts) {
  const Index count = contrasts.weights.rows();
  fsf.set_options("Contrasts", fmt::format("con_mode_old orig con_mode orig ncon_orig {0} ncon_real {0} "
                                           "nftests_orig {1} nftests_real {1} conmask_zerothresh_yn 0",
                                           count, contrasts.f_tests.rows()));
  for (Index c = 1; c <= count; ++c) {
    for (const char* mode : {"real", "orig"}) {
      fsf.set_option(fmt::format("conpic_{}.{}", mode, c), 1);
      fsf.set_option(fmt::format("conname_{}.{}", mode, c), format_tcl_text(contrasts.names[c - 1]));
      for (Index n = 1; n <= contrasts.weights.cols(); ++n)
        fsf.set_option(fmt::format("con_{}{}.{}", mode, c, n),
                       format_number(contrasts.weights(c - 1, n - 1)));
      for (Index f = 1; f <= contrasts.f_tests.rows(); ++f)
        fsf.set_option(fmt::format("ftest_{}{}.{}", mode, f, c), contrasts.f_tests(f - 1, c - 1));
    }
  }
  const Index tests = count + contrasts.f_tests.rows();
  for (Index pair = 0; pair < tests * tests; ++pair) {
    if (pair == 0 || pair / tests != pair % tests)
      fsf.set_option(fmt::format("conmask{}_{}", pair / tests + 1, pair % tests + 1), 0);
  }
}

/// FEAT refuses a contrast whose weights are all 0, but makes one on an empty EV an empty map.
void redirect_inestimable_contrasts(std::vector<FeatEv>& evs, FslContrasts& contrasts) {
  const Eigen::MatrixXd is_inestimable =
      (contrasts.weights.cwiseAbs().rowwise().sum().array() == 0).cast<double>();
  if (is_inestimable.isZero(0)) return;
  evs.push_back({"not_estimable"});
  contrasts.weights = stats::concatenate_columns({contrasts.weights, is_inestimable});
}

}  // namespace

std::string format_fsf(const design::RunDesign& run, const Settings& settings, std::vector<FeatEv> evs,
                       FslContrasts contrasts, const std::string& confounds_file) {
  redirect_inestimable_contrasts(evs, contrasts);
  const std::string mask = format_tcl_text(
      settings.mask_file.empty() ? "" : (settings.output_directory / settings.mask_file).string());
  Fsf fsf;
  fsf.set_options(
      "A full first-level analysis",
      "version 6.00 inmelodic 0 level 1 analysis 7 relative_yn 0 newdir_yn 0 help_yn 1 featwatcher_yn 0 "
      "sscleanup_yn 0 overwrite_yn 0 "
      "brain_thresh 10 critical_z 5.3 noise 0.66 noisear 0.34");
  fsf.set_option("outputdir", format_tcl_text((settings.output_directory / run.stem).string()));
  fsf.set_options("Data",
                  fmt::format("tr {} npts {} ndelete 0 tagfirst 1 multiple 1 inputtype 2 ncopeinputs 0 "
                              "totalVoxels 0 confoundevs {:d}",
                              run.sampling.tr, run.sampling.scan_count, !confounds_file.empty()));
  fsf.set_file("feat_files", run.bold.size() == 1 ? run.bold[0] : "");
  fsf.set_option("alternative_mask", mask);
  if (!confounds_file.empty()) fsf.set_file("confoundev_files", settings.output_directory / confounds_file);
  fsf.set_options(
      "The images are preprocessed, so they are only smoothed. The confounds hold the high-pass cosines",
      fmt::format("filtering_yn 1 smooth {} temphp_yn 0 paradigm_hp {} templp_yn 0 mc 0 sh_yn 0 "
                  "regunwarp_yn 0 dwell 0.7 te 35 signallossthresh 10 unwarp_dir y- "
                  "st 0 st_file \"\" bet_yn 0 norm_yn 0 perfsub_yn 0 melodic_yn 0",
                  settings.smoothing, settings.high_pass > 0 ? settings.high_pass : 128));
  fsf.set_options("No registration",
                  "reg_yn 0 reginitial_highres_yn 0 reginitial_highres_search 90 reginitial_highres_dof 3 "
                  "reghighres_yn 0 "
                  "reghighres_search 90 reghighres_dof BBR "
                  "regstandard_yn 0 alternateReference_yn 0 regstandard \"\" regstandard_search 90 "
                  "regstandard_dof 12 regstandard_nonlinear_yn 0 regstandard_nonlinear_warpres 10 "
                  "init_initial_highres \"\" init_highres \"\" init_standard \"\"");
  fsf.set_file("highres_files", "");
  fsf.set_options("Statistics", fmt::format("stats_yn 1 prewhiten_yn {:d} motionevs 0 motionevsbeta \"\" "
                                            "scriptevsbeta \"\" robust_yn 0 mixed_yn 2 constcol 0",
                                            settings.spm_noise != "none"));
  fsf.set_options("Thresholds",
                  "poststats_yn 1 thresh 3 prob_thresh 0.05 z_thresh 3.1 zdisplay 0 zmin 2 zmax "
                  "8 rendertype 1 bgimage 1 tsplot_yn 0");
  fsf.set_option("threshmask", mask);
  set_evs(fsf, settings, evs);
  set_contrasts(fsf, contrasts);
  return fsf.get_text();
}

}  // namespace deltabold::exports
