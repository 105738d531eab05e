#pragma once

#include <vector>

#include "deltabold/io/row_schema.hpp"
#include "pipeline/load/participants.hpp"

namespace deltabold::pipeline {

template <class Row>
void append_result_rows(std::vector<Row>& rows, const std::vector<Row>& new_rows) {
  rows.insert(rows.end(), new_rows.begin(), new_rows.end());
}

/// io::make_table(), preceded by the columns that identify each `Row::subject`.
template <class Row>
io::Table make_subject_result_table(const Study& study, const std::vector<Row>& rows) {
  const io::Table fields = io::make_table(rows);
  io::Table table = make_subject_table(study, {});
  for (const Row& row : rows) add_subject_row(table, study.subjects[row.subject], {});
  for (std::size_t column = 0; column < fields.get_names().size(); ++column)
    table.set_column(fields.get_names()[column], fields.get_column(column));
  return table;
}

}  // namespace deltabold::pipeline
