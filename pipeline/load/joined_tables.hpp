#pragma once

#include "pipeline/load/study.hpp"

namespace deltabold::pipeline {

/// An entry of `trials.tables`: signals computed elsewhere, joined by key and never by position.
class JoinedTable {
 public:
  JoinedTable(const Entry<JoinedTableConfig>& config, const Study& study);

  /// Adds its columns to the subject's trials. Only a missed trial may lack a row.
  /// Returns the rows that it used.
  std::vector<std::size_t> join_columns(const Study& study, Subject& subject) const;
  /// Throws at a row of a participant that none of their trials used. `used` is by subject.
  void require_all_rows_used(const Study& study, const std::vector<std::vector<std::size_t>>& used) const;

 private:
  using Key = std::vector<std::string>;

  std::string describe_key(const Key& key) const;

  const Entry<JoinedTableConfig>& config_;
  io::Table table_;
  bool by_participant_ = false;
  /// The key columns other than the participant's.
  std::vector<std::string> columns_;
  /// By participant's label (empty if the table serves everyone), then by the other keys.
  std::map<std::string, std::map<Key, std::size_t>> rows_;
};

}  // namespace deltabold::pipeline
