#include "pipeline/fit/labels.hpp"

#include <algorithm>

namespace deltabold::pipeline {

using expr::Value;

Labels::Labels(const expr::Column& values, const std::vector<std::string>& listed) {
  const expr::Column seen = list_distinct_values(values);
  has_identity_codes_ =
      listed.empty() && std::ranges::all_of(seen, [](const Value& value) {
        return value.number >= 1 && value.number <= 1e9 && value.number == std::floor(value.number);
      });
  values_ = listed.empty() ? seen : expr::to_column(listed);
  for (const Value& value : values_) {
    names_.push_back(value.get_label());
    codes_.emplace(names_.back(), has_identity_codes_ ? int(value.number) : int(names_.size()));
  }
}

int Labels::get_code(const Value& value) const {
  const auto match = codes_.find(value.get_label());
  return match == codes_.end() ? 0 : match->second;
}

std::vector<int> Labels::get_codes() const {
  std::vector<int> codes;
  codes.reserve(names_.size());
  for (const std::string& name : names_) codes.push_back(codes_.at(name));
  return codes;
}

}  // namespace deltabold::pipeline
