#pragma once

#include "pipeline/load/study.hpp"

namespace deltabold::pipeline {

/// A row per subject of the study: participant_id, session, the columns of the participants and
/// sessions tables, and events columns that are constant within each subject.
expr::Scope make_participant_scope(const Study& study);

/// From the participants and sessions tables only. Nothing for an unknown name.
std::optional<expr::Value> find_participant_value(const Study& study, const Subject& subject,
                                                  const std::string& session, const std::string& name);

/// For each subject of the study, their row in a table of participants, joined by ID and, where
/// the table has that column, by session. A repeated ID is an error.
std::vector<std::optional<std::size_t>> match_subject_rows(const io::Table& table, const Study& study);

/// The names that a column of participants' IDs may have.
bool is_participant_id_column(const std::string& column);
/// The column of IDs. The first serves if none has a usual name.
std::size_t find_id_column(const io::Table& table);

/// An empty table with the columns participant_id, session (if sessions are separate) and `columns`.
io::Table make_subject_table(const Study& study, const std::vector<std::string>& columns);
/// Adds a row of such a table.
void add_subject_row(io::Table& table, const Subject& subject, std::vector<io::Cell> cells);

/// Reads the participants table and the sessions tables.
void attach_participants(Study& study);

}  // namespace deltabold::pipeline
