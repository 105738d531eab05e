#include "tests/end_to_end/group/map_study.hpp"

#include <fmt/core.h>

#include "deltabold/core/random.hpp"
#include "deltabold/io/distance.hpp"
#include "deltabold/space/smoothing.hpp"
#include "deltabold/stats/classical.hpp"

namespace deltabold::test {

const io::Grid MapStudy::grid{{19, 11, 11}, {{{3, 0, 0, -27}, {0, 3, 0, -15}, {0, 0, 3, -15}}}};

void MapStudy::write_maps(const std::string& name, int subjects, const Signal& signal) const {
  space::Smoother smoother(space::make_full_mask(grid), {6});
  for (int subject = 1; subject <= subjects; ++subject) {
    std::vector<float> values(grid.size());
    Random(1, name, subject).fill_normal(values);
    values = smoother.smooth_volume(values);
    const double sd = stats::summarise_values(std::vector<double>(values.begin(), values.end())).sd;
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = static_cast<float>(values[i] / sd + signal(subject, grid.get_centre(i)));
    io::write_image(get_path() / fmt::format("sub-{:02}_{}.nii", subject, name), grid, values);
  }
}

void MapStudy::write_participants(const std::string& columns, int subjects,
                                  const std::function<std::string(int)>& row) const {
  std::string text = "participant_id\t" + columns + "\n";
  // Backwards, and spelled otherwise, so that only a join by ID gets them right.
  for (int subject = subjects; subject >= 1; --subject)
    text += fmt::format("{}\t{}\n", subject, row(subject));
  write_file("participants.tsv", text);
}

std::vector<std::string> MapStudy::make_command(const std::string& settings) const {
  const auto has_file = [&](const char* file) { return std::filesystem::exists(get_path() / file); };
  const bool sessions = has_file("sub-01_a_ses-1.nii");
  return {"run",
          write_file("study.yaml",
                     fmt::format("output: out\ndataset: {{{}{}}}\ndesigns: {{d: {{maps: {{a: "
                                 "'sub-{{subject}}_a{}.nii'{}}}}}}}\n{}\n",
                                 sessions ? "sessions: separate, " : "",
                                 has_file("participants.tsv") ? "participants: participants.tsv" : "",
                                 sessions ? "_ses-{session}" : "",
                                 has_file("sub-01_b.nii") ? ", b: 'sub-{subject}_b.nii'" : "", settings))};
}

double evaluate_blob(const io::Point& mm, double x) {
  return io::compute_distance(mm, {x, 0, 0}) <= 8 ? 1 : 0;
}

io::Table filter_rows(const io::Table& table, const std::string& column, const std::string& value) {
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < table.get_row_count(); ++row) {
    if (table.get_cells(column)[row] == value) rows.push_back(row);
  }
  return table.select_rows(rows);
}

}  // namespace deltabold::test
