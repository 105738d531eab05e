#include "deltabold/core/missing.hpp"
#include "deltabold/core/random.hpp"
#include "tests/support/workspace.hpp"

namespace deltabold::test {
namespace {

io::Table parse_table(const std::string& text) {
  return io::read_table(TemporaryDirectory().write_file("t.tsv", text));
}

TEST(Table, ResultIsIndependentOfFileDialect) {
  for (const char* text : {
           "onset\treward\n1.5\tn/a\n3\t-1\n",
           "\xEF\xBB\xBFonset\treward\r\n1.5\tNA\r\n3\t-1",
           "onset\treward\r1.5\tn/a\r3\t-1\r",
           "onset,reward\n1.5,\n3,-1\n",
           "\"onset\",\"reward\"\n\"1.5\",\"NaN\"\n\"3\",\"-1\"\n",
           "onset;reward\n1,5;#N/A\n3;-1\n",
           " Onset \tREWARD\n\n1.5 \tn/a\n\t\n 3\t-1\n\n",
           "My study, first run\n\nonset\treward\n1.5\tn/a\n3\t-1\n",
           "\"onset\"\t\"reward\"\n\"1\"\t1.5\tNA\n\"2\"\t3\t-1\n",
           "\"onset\" \"reward\" \"note\"\n\"1\" 1.5 NA \"a, b\"\n\"7\" 3 -1 \"c, d\"\n",
           "  onset  reward\n    1.5      NA\n      3      -1\n",
           "INTEGER\tINTEGER\nVARIABLE\tVARIABLE\n3\t3\nonset\treward\n1.5\tNULL\n3\t-1\n",
           "onset,reward,\n[1.5],None,\n[3],-1,\n",
           "onset,reward,note\n1.5,[],\"two\nlines\"\n3,[-1],x\n",
           "onset\treward\tnote\n1.5\t<missing>\t\"two\nlines\"\n3\t-1\tx\n",
           "Pilot;;\nonset;reward;\n1,5;;\n3;-1;\n;;\n",
       }) {
    SCOPED_TRACE(text);
    const io::Table table = parse_table(text);
    EXPECT_THAT(table.get_numbers("onset"), is_close_to({1.5, 3}, 0));
    EXPECT_THAT(table.get_numbers("reward"), is_close_to({not_available, -1}, 0));
  }
}

TEST(Table, RejectsAmbiguousOrMalformedInput) {
  const auto message = [](const char* text) {
    return capture_input_error([&] { parse_table(text).get_numbers("a"); });
  };
  EXPECT_THAT(message("a;b\n1,234;2\n"), contains_substrings({"t.tsv:2", "thousands"}));
  EXPECT_THAT(message("a\tb\n1\t2\n\n3\n"), contains_substrings({"t.tsv:4", "1 cells"}));
  EXPECT_THAT(message("a\tb\n1\t2\n3\t4\t5\n"), contains_substrings({"t.tsv:3", "3 cells"}));
  EXPECT_THAT(message("a\ta\n1\t2\n"), contains_substrings({"two columns are named \"a\""}));
  EXPECT_THAT(message("a\tb\n1\t2\na\tb\n3\t4\n"), contains_substrings({"t.tsv:3", "repeated"}));
  EXPECT_THAT(message("a,b\n1,\"2\n3,4\n"), contains_substrings({"t.tsv:2", "never closed"}));
  EXPECT_THAT(message("a\tb\n1\t5\t2\n2\t3\t4\n"), contains_substrings({"t.tsv:2", "row.names = FALSE"}));
  EXPECT_THAT(message("*** Header Start ***\nVersionPersist: 1\n"), contains_substrings({"E-DataAid"}));
  EXPECT_THAT(message("a\tb\n1\tx\n2\tgagn\xE9\n"), contains_substrings({"t.tsv:3", "0xE9", "UTF-8"}));
  EXPECT_THAT(message("a\tb\n1\t\xC0\xAF\n"), contains_substrings({"t.tsv:2", "UTF-8"}));
  EXPECT_THAT(message("a\tb\n1\t2\nfast\t4\n"), contains_substrings({"t.tsv:3", "fast"}));
  EXPECT_THAT(message("\n"), contains_substrings({"empty"}));
}

TEST(Table, QuotationMarksDoNotMergeRows) {
  const io::Table table =
      parse_table("a\tword\n1\t\"Please\n2\tcome\n3\ttomorrow\"\n4\t\"Hi\" and \"bye\"\n");
  EXPECT_THAT(table.get_cells("word"),
              testing::ElementsAre("\"Please", "come", "tomorrow\"", "\"Hi\" and \"bye\""));

  EXPECT_THAT(capture_input_error([] { parse_table("a,word\n1,\"Please\n2,come\n3,tomorrow\"\n"); }),
              contains_substrings({"t.tsv:2", "joins 3 lines", R"("""text")"}));
  EXPECT_THAT(parse_table("a,word\n1,\"\"\"Please\"\n2,come\n3,tomorrow\"\n").get_cells("word"),
              testing::ElementsAre("\"Please", "come", "tomorrow\""));
  // One row has a trailing tab, so the lines are not regular.
  EXPECT_THAT(capture_input_error([] { parse_table("a\tword\n1\t\"Please\n2\tcome\t\n3\ttomorrow\"\n"); }),
              contains_substrings({"t.tsv:2", "joins 3 lines"}));
}

TEST(Table, LabelsInBidsFilesAreNotMissing) {
  const std::string text = "label\tcode\trt\nnull\tnull\tNaN\nNA\t1\t0.5\nn/a\t2\tNA\nnan\t1\t\n";
  const io::Table table = io::read_table(TemporaryDirectory().write_file("sub-01_task-a_events.tsv", text));
  EXPECT_THAT(table.get_cells("label"), testing::ElementsAre("null", "NA", "n/a", "nan"));
  EXPECT_THAT(table.get_cells("code"), testing::ElementsAre("null", "1", "2", "1"));
  EXPECT_THAT(table.get_cells("rt"), testing::ElementsAre("n/a", "0.5", "n/a", "n/a"));
  EXPECT_THAT(parse_table(text).get_cells("label"), testing::Each("n/a"));
}

TEST(Table, ColumnsOfLabelsKeepTheirText) {
  const io::Table table = parse_table("x;pair;id;key\n0,5;1,2;01;['a']\n1;a,b;1.x;None\n2;c,d;1e3;[1]\n");
  EXPECT_THAT(table.get_cells("x"), testing::ElementsAre("0.5", "1", "2"));
  EXPECT_THAT(table.get_cells("pair"), testing::ElementsAre("1,2", "a,b", "c,d"));
  EXPECT_THAT(table.get_cells("id"), testing::ElementsAre("01", "1.x", "1e3"));
  EXPECT_THAT(table.get_cells("key"), testing::ElementsAre("['a']", "None", "[1]"));
}

TEST(Table, DecodesOnlyRequestedColumns) {
  const io::Table table = parse_table("a;b\n1,234;2\n");
  EXPECT_EQ(table.get_numbers("b")[0], 2);
  EXPECT_FALSE(table.is_column_decoded(0));
  EXPECT_TRUE(table.is_column_decoded(1));
}

TEST(Table, SelectsAnyCellOfWideTable) {
  Random random(2, "tables");
  for (const std::string quote : {"", "\""}) {
    const std::size_t column_count = 40 + random.draw_index(40);
    const auto format_cell = [](std::size_t row, std::size_t column) {
      return "r" + std::to_string(row) + "c" + std::to_string(column);
    };
    std::string text;
    for (std::size_t row = 0; row <= 10; ++row) {
      for (std::size_t column = 0; column < column_count; ++column)
        text.append(quote).append(format_cell(row, column)).append(quote) +=
            column + 1 < column_count ? ',' : '\n';
    }
    const io::Table part = parse_table(text).select_rows(std::vector<std::size_t>{7, 2, 7});
    for (int repeat = 0; repeat < 100; ++repeat) {
      const std::size_t column = random.draw_index(column_count);
      ASSERT_THAT(
          part.get_column(column),
          testing::ElementsAre(format_cell(8, column), format_cell(3, column), format_cell(8, column)));
    }
    EXPECT_EQ(part.get_location(1).line, 4);
    EXPECT_EQ(part.hash_row(0), part.hash_row(2));
    EXPECT_NE(part.hash_row(0), part.hash_row(1));
  }
}

TEST(Table, DistinguishesColumnsThatDifferOnlyInCase) {
  const io::Table table = parse_table("RT\trt\n1\t2\n");
  EXPECT_EQ(table.get_numbers("RT")[0], 1);
  EXPECT_EQ(table.get_numbers("rt")[0], 2);
}

TEST(Table, EscapesSpreadsheetFormulas) {
  io::Table table({"name", "value"});
  table.add_row({"=1+1", -2.5});
  EXPECT_EQ(io::to_tsv(table), "name\tvalue\n'=1+1\t-2.5\n");
}

TEST(Table, RoundTripsThroughTsv) {
  Random random(1, "tables");
  const std::vector<std::string> texts{"go", "two words", "a,b", "a;b", "say \"no\"", "tab\there", "été"};
  for (int repeat = 0; repeat < 50; ++repeat) {
    io::Table table({"x", "label", "y"});
    for (std::size_t rows = 1 + random.draw_index(8); rows > 0; --rows) {
      table.add_row({random.draw_normal(0, 1e3), texts[random.draw_index(texts.size())],
                     random.chance(0.3) ? not_available : random.draw_uniform()});
    }
    const io::Table again = parse_table(io::to_tsv(table));
    for (const std::string& name : table.get_names()) ASSERT_EQ(again.get_cells(name), table.get_cells(name));
  }
}

}  // namespace
}  // namespace deltabold::test
