#pragma once

#include <string>
#include <vector>

#include "deltabold/io/row_schema.hpp"
#include "pipeline/load/participants.hpp"

namespace deltabold::pipeline {

/// Appends the columns of `other`, which has as many rows as `table` unless that has no columns.
void append_columns(io::Table& table, const io::Table& other);

/// The columns that identify the subject of each row, whose member `subject` is an index into
/// Study::subjects.
template <class Row>
io::Table make_subject_columns(const Study& study, const std::vector<Row>& rows) {
  io::Table table = make_subject_table(study, {});
  for (const Row& row : rows) add_subject_row(table, study.subjects[row.subject], {});
  return table;
}

/// Those columns, followed by the fields of `rows`.
template <class Row>
io::Table make_subject_row_table(const Study& study, const std::vector<Row>& rows) {
  io::Table table = make_subject_columns(study, rows);
  append_columns(table, io::make_table(rows));
  return table;
}

}  // namespace deltabold::pipeline
