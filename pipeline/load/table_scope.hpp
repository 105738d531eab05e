#pragma once

#include "deltabold/expr/evaluate.hpp"
#include "deltabold/io/table.hpp"

namespace deltabold::pipeline {

/// The table's columns, with its rows taken to be in time order. It refers to `table`.
expr::Scope make_table_scope(const io::Table& table);

}  // namespace deltabold::pipeline
