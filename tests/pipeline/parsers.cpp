#include "tests/pipeline/parsers.hpp"

#include <map>

#include "deltabold/bids/entities.hpp"
#include "deltabold/bids/sidecar.hpp"
#include "deltabold/io/nifti.hpp"
#include "pipeline/config/config.hpp"
#include "pipeline/config/rules_file.hpp"
#include "pipeline/load/confounds.hpp"
#include "pipeline/load/table_scope.hpp"
#include "tests/support/files.hpp"

namespace deltabold::test {
namespace {

std::filesystem::path write_input(std::string_view name, std::string_view bytes) {
  static const TemporaryDirectory directory;
  return directory.write_file(name, bytes);
}

/// As a confounds file, which may be a table or a matrix.
void parse_table(std::string_view bytes) {
  io::to_tsv(pipeline::read_confounds(write_input("table.tsv", bytes)));
}

void parse_expression(std::string_view bytes) {
  static const io::Table table =
      io::read_table(write_input("columns.tsv", "x\ty\tpair\n1\t-2.5\tAB\nn/a\t0\tC\n"));
  const expr::Expression expression{std::string(bytes)};
  ErrorCollector().try_action([&] { expr::extract_linear_terms(expression); });
  expr::evaluate_expression(expression, pipeline::make_table_scope(table));
}

void parse_config(std::string_view bytes) {
  const std::filesystem::path file = write_input("study.yaml", bytes);
  to_yaml(pipeline::read_config(pipeline::read_yaml(file)).get_resolved_node(), file.parent_path());
}

void parse_rules(std::string_view bytes) { pipeline::read_rules(write_input("rules.yaml", bytes)); }

void parse_image(std::string_view bytes) {
  io::read_image(write_input(bytes.starts_with("\x1f") ? "image.nii.gz" : "image.nii", bytes));
}

/// A file's name, and on further lines its content as a sidecar.
void parse_bids(std::string_view bytes) {
  const std::string name(bytes.substr(0, bytes.find('\n')));
  const bids::Entities entities = bids::parse_name(name).entities;
  bids::are_compatible(entities, {{"run", "01"}});
  bids::LabelIndex({"01", bids::format_stem(entities)}, "sub").find_label(name);
  const std::filesystem::path sidecar = write_input("bold.json", bytes.substr(name.size()));
  bids::read_timing(sidecar);
  bids::read_component_masks(sidecar);
}

}  // namespace

bool try_parser(const std::string& parser, std::string_view bytes) {
  static const std::map<std::string, void (*)(std::string_view)> parsers{
      {"table", parse_table}, {"expression", parse_expression}, {"config", parse_config},
      {"rules", parse_rules}, {"image", parse_image},           {"bids", parse_bids}};
  return ErrorCollector().try_action([&] { parsers.at(parser)(bytes); });
}

}  // namespace deltabold::test

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  static const std::string parser = std::getenv("DELTABOLD_PARSER");
  deltabold::test::try_parser(parser, {bytes, size});
  return 0;
}
