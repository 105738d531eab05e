#pragma once

#include <map>
#include <string>
#include <vector>

#include "deltabold/expr/value_order.hpp"

namespace deltabold::pipeline {

using expr::format_labels;
using expr::is_ordered_before;
using expr::list_distinct_values;

/// Numbers the labels of a whole study from 1: as listed; else as they are, if all are whole
/// numbers from 1; else in natural order. The codes are internal: expressions see the labels themselves.
class Labels {
 public:
  explicit Labels(const expr::Column& values, const std::vector<std::string>& listed = {});

  /// 0 for an unknown label.
  int get_code(const expr::Value& value) const;
  /// In the order of their codes.
  const std::vector<std::string>& get_names() const { return names_; }
  const expr::Column& get_values() const { return values_; }
  std::vector<int> get_codes() const;
  bool has_identity_codes() const { return has_identity_codes_; }

 private:
  expr::Column values_;
  std::vector<std::string> names_;
  std::map<std::string, int> codes_;
  bool has_identity_codes_ = false;
};

}  // namespace deltabold::pipeline
