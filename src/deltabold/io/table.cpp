#include "deltabold/io/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <numeric>

#include "deltabold/core/missing.hpp"
#include "deltabold/core/text.hpp"
#include "deltabold/io/table_file.hpp"

namespace deltabold::io {
namespace {

void append_cell(std::string& out, std::string_view text) {
  const bool quoted =
      std::ranges::any_of(text, [](char c) { return c == '\t' || c == '\r' || c == '\n' || c == '"'; });
  if (quoted) out += '"';
  if (has_formula_prefix(text)) out += '\'';
  if (!quoted) {
    out += text;
    return;
  }
  for (const char c : text) out.append(c == '"' ? 2 : 1, c);
  out += '"';
}

}  // namespace

Cell::Cell(double value) : text(format_number(value)) {}

/// Some rows of a file, and those of their columns that have been decoded.
struct Table::ColumnCache {
  struct Entry {
    std::atomic<bool> is_decoded = false;
    std::vector<std::string> cells;
  };

  ColumnCache(std::shared_ptr<const TableFile> source, std::vector<std::uint32_t> source_rows)
      : file(std::move(source)), rows(std::move(source_rows)), entries(file->get_names().size()) {}

  std::shared_ptr<const TableFile> file;
  std::vector<std::uint32_t> rows;
  std::vector<Entry> entries;
  std::mutex mutex;
};

Table::Table(std::vector<std::string> names, SourceLocation header)
    : header_(std::move(header)),
      names_(std::move(names)),
      columns_(names_.size(), std::vector<std::string>()) {}

Table::Table(const std::shared_ptr<const TableFile>& file)
    : header_(file->get_header()),
      names_(file->get_names()),
      columns_(names_.size()),
      lines_(file->get_lines()) {
  std::vector<std::uint32_t> file_rows(lines_.size());
  std::iota(file_rows.begin(), file_rows.end(), 0);
  cache_ = std::make_shared<ColumnCache>(file, std::move(file_rows));
}

std::optional<std::size_t> Table::find_column(std::string_view name) const {
  if (const auto exact = std::ranges::find(names_, name); exact != names_.end())
    return exact - names_.begin();
  const bool is_ascii = std::ranges::all_of(name, [](unsigned char c) { return c < 0x80; });
  const std::string key = fold_spelling(name);
  const auto is_match = [&](const std::string& candidate) {
    return (!is_ascii || candidate.size() == name.size()) && fold_spelling(candidate) == key;
  };
  if (std::ranges::count_if(names_, is_match) != 1) return std::nullopt;
  return std::ranges::find_if(names_, is_match) - names_.begin();
}

const std::vector<std::string>& Table::get_column(std::size_t index) const {
  if (columns_[index]) return *columns_[index];
  ColumnCache::Entry& entry = cache_->entries[index];
  if (!entry.is_decoded) {
    const std::scoped_lock lock(cache_->mutex);
    if (!entry.is_decoded) entry.cells = cache_->file->decode_column(index, cache_->rows);
    entry.is_decoded = true;
  }
  return entry.cells;
}

bool Table::is_column_decoded(std::size_t index) const {
  return columns_[index] || cache_->entries[index].is_decoded;
}

std::size_t Table::hash_row(std::size_t row) const {
  const std::hash<std::string_view> hash_text;
  std::size_t hash = cache_ ? hash_text(cache_->file->get_row_text(cache_->rows[row])) : 0;
  for (const std::optional<std::vector<std::string>>& cells : columns_) {
    if (cells) hash = hash * 31 + hash_text((*cells)[row]);
  }
  return hash;
}

const std::vector<std::string>& Table::get_cells(std::string_view name) const {
  const std::optional<std::size_t> index = find_column(name);
  if (!index)
    throw InputError("missing_column", header_, fmt::format("no column \"{}\"", name),
                     suggest_name(name, names_));
  return get_column(*index);
}

std::vector<double> Table::get_numbers(std::string_view name) const {
  const std::vector<std::string>& cells = get_cells(name);
  std::vector<double> values(cells.size(), not_available);
  for (std::size_t row = 0; row < cells.size(); ++row) {
    if (cells[row] == "n/a") continue;
    const std::optional<double> value = parse_number(cells[row]);
    if (!value) {
      throw InputError("invalid_value", get_location(row),
                       fmt::format("\"{}\" in column \"{}\" is not a number", cells[row], name),
                       "write a number such as 1234.5, or n/a");
    }
    values[row] = *value;
  }
  return values;
}

void Table::add_row(std::vector<Cell> cells, int line) {
  if (cells.size() != columns_.size()) throw std::logic_error("a row does not match its table's columns");
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (!columns_[i]) columns_[i] = get_column(i);
    columns_[i]->push_back(std::move(cells[i].text));
  }
  cache_.reset();
  lines_.push_back(line);
}

void Table::set_column(const std::string& name, std::vector<std::string> cells) {
  if (names_.empty()) lines_.resize(cells.size());
  if (cells.size() != get_row_count())
    throw std::logic_error("column " + name + " does not match its table's rows");
  const std::size_t index = std::ranges::find(names_, name) - names_.begin();
  if (index == names_.size()) {
    names_.push_back(name);
    columns_.emplace_back();
  }
  columns_[index] = std::move(cells);
}

void Table::set_column(const std::string& name, std::span<const double> values) {
  std::vector<std::string> cells(values.size());
  std::ranges::transform(values, cells.begin(), format_number);
  set_column(name, std::move(cells));
}

Table Table::select_rows(std::span<const std::size_t> rows) const {
  Table part(names_, header_);
  const auto select_from = [rows]<class T>(const std::vector<T>& values) {
    std::vector<T> selected;
    selected.reserve(rows.size());
    for (const std::size_t row : rows) selected.push_back(values[row]);
    return selected;
  };
  for (std::size_t i = 0; i < columns_.size(); ++i)
    part.columns_[i] = columns_[i] ? std::optional(select_from(*columns_[i])) : std::nullopt;
  if (cache_) part.cache_ = std::make_shared<ColumnCache>(cache_->file, select_from(cache_->rows));
  part.lines_ = select_from(lines_);
  return part;
}

bool has_formula_prefix(std::string_view text) {
  return text.size() > 1 && std::string_view("=+-@").find(text[0]) != std::string_view::npos &&
         !parse_number(text) && text != "-inf";
}

std::string to_tsv(const Table& table) {
  std::string out;
  const std::size_t width = table.get_names().size();
  for (std::size_t line = 0; line <= table.get_row_count(); ++line) {
    for (std::size_t i = 0; i < width; ++i) {
      append_cell(out, line == 0 ? table.get_names()[i] : table.get_column(i)[line - 1]);
      out += i + 1 < width ? '\t' : '\n';
    }
  }
  return out;
}

}  // namespace deltabold::io
