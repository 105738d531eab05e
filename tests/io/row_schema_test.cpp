#include "deltabold/io/row_schema.hpp"

#include <gtest/gtest.h>

#include <array>
#include <cmath>

#include "deltabold/core/missing.hpp"

namespace deltabold::io {
namespace {

struct ExampleRow {
  std::string name;
  int count = 0;
  double value = not_available;
  bool is_flagged = false;

  static std::span<const RowField<ExampleRow>> list_fields() {
    static const std::array<RowField<ExampleRow>, 4> fields{{{"name", &ExampleRow::name},
                                                             {"n", &ExampleRow::count},
                                                             {"value", &ExampleRow::value},
                                                             {"flagged", &ExampleRow::is_flagged, true}}};
    return fields;
  }
};

TEST(RowSchema, RowsAreWrittenInDeclaredOrderAndReadBack) {
  const Table table = make_table(std::vector<ExampleRow>{{"a", 3, 0.25, true}, {"b", 0}});
  EXPECT_EQ(to_tsv(table), "name\tn\tvalue\tflagged\na\t3\t0.25\t1\nb\t0\tn/a\t0\n");
  const std::vector<ExampleRow> rows = parse_rows<ExampleRow>(table);
  ASSERT_EQ(rows.size(), 2);
  EXPECT_EQ(rows[0].count, 3);
  EXPECT_EQ(rows[0].value, 0.25);
  EXPECT_TRUE(rows[0].is_flagged);
  EXPECT_TRUE(std::isnan(rows[1].value));
  EXPECT_STREQ(find_field(&ExampleRow::count).name, "n");
}

TEST(RowSchema, OnlyOptionalColumnsMayBeMissing) {
  Table table({"name", "value", "n"});
  table.add_row({"a", 0.5, 2});
  EXPECT_EQ(parse_rows<ExampleRow>(table)[0].count, 2);
  table.rename_column(2, "other");
  EXPECT_THROW(parse_rows<ExampleRow>(table), InputError);
}

}  // namespace
}  // namespace deltabold::io
