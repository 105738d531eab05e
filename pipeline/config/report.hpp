#pragma once

#include "pipeline/config/keys.hpp"

namespace deltabold::pipeline {

struct ReportConfig : Section {
  std::string title;
  std::filesystem::path template_image;
  expr::Expression by;
  std::string subject;
  Named<std::vector<expr::Expression>> traces;
  Named<std::vector<std::string>> overlaps;
  std::filesystem::path recovery;
  bool viewer = true;

  void declare_keys(Keys& keys) override;
  void check_constraints() const override;
};

}  // namespace deltabold::pipeline
