#pragma once

#include "deltabold/io/motion.hpp"
#include "pipeline/config/keys.hpp"

namespace deltabold::pipeline {

struct DatasetConfig : Section {
  enum class Sessions { separate, pooled };

  std::filesystem::path bids;
  std::string task;
  std::filesystem::path preprocessed;
  std::string space;
  Named<std::string> entities;
  std::optional<double> tr;
  std::vector<int> scans;
  std::optional<double> start_time;
  std::filesystem::path participants;
  std::filesystem::path events;
  std::filesystem::path bold;
  std::vector<std::filesystem::path> confounds;
  std::optional<io::MotionFormat> motion_format;
  bool censors_non_steady_state = true;
  std::filesystem::path mask;
  std::string subject;
  std::string session;
  std::string run;
  std::optional<Sessions> sessions;
  std::vector<std::string> order;
  bool uses_acq_time = true;
  Named<std::string> exclude;

  bool has_events() const { return !bids.empty() || !events.empty(); }
  bool has_images() const { return !preprocessed.empty() || !bold.empty(); }

  void declare_keys(Keys& keys) override;
  void check_constraints() const override;
};

struct JoinedTableConfig : Section {
  std::filesystem::path file;
  std::vector<std::string> by;

  void declare_keys(Keys& keys) override;
};

struct TrialsConfig : Section {
  expr::Expression where;
  expr::Expression starts;
  expr::Expression missed;
  std::vector<expr::Expression> order_by;
  std::vector<std::string> options;
  Named<JoinedTableConfig> tables;
  /// The models' inputs. The fit stage refuses names that no model takes.
  Named<expr::Expression> inputs;

  void declare_keys(Keys& keys) override;
};

}  // namespace deltabold::pipeline
