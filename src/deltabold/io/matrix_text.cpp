#include "deltabold/io/matrix_text.hpp"

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "deltabold/core/text.hpp"
#include "deltabold/io/table.hpp"

namespace deltabold::io {
namespace {

/// The text of recent numbers. Finding the shortest digits is slow, and the same few cosines and confounds
/// go into the files of every design and package.
class Spellings {
 public:
  struct Entry {
    double magnitude = 0;
    /// Filled up with zero bytes.
    std::array<char, 24> text{'0'};
  };

  const Entry& make_entry(double magnitude) {
    constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    Entry& entry = entries_[std::bit_cast<std::uint64_t>(magnitude) * golden_ratio >> (64 - bits)];
    if (entry.magnitude == magnitude) return entry;
    entry = {magnitude, {}};
    text_.clear();
    append_number(text_, magnitude);
    text_.copy(entry.text.data(), entry.text.size());
    return entry;
  }

 private:
  static constexpr int bits = 13;
  std::vector<Entry> entries_{1 << bits};
  std::string text_;
};

}  // namespace

std::string format_matrix_text(const Eigen::MatrixXd& matrix, char separator) {
  thread_local Spellings spellings;
  std::string text, line(matrix.cols() * sizeof(Spellings::Entry), ' ');
  text.reserve(line.size() * matrix.rows());
  for (Eigen::Index row = 0; row < matrix.rows(); ++row) {
    char* end = line.data();
    for (Eigen::Index column = 0; column < matrix.cols(); ++column) {
      *end = '-';
      end += matrix(row, column) < 0;
      const auto& digits = spellings.make_entry(std::abs(matrix(row, column))).text;
      std::memcpy(end, digits.data(), digits.size());
      end += std::strlen(digits.data());
      *end++ = column + 1 < matrix.cols() ? separator : '\n';
    }
    text.append(line.data(), end - line.data());
  }
  return text;
}

std::string to_tsv(std::vector<std::string> names, const Eigen::MatrixXd& columns) {
  return to_tsv(Table(std::move(names))) + format_matrix_text(columns, '\t');
}

}  // namespace deltabold::io
