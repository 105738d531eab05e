#include "tests/learning/cases.hpp"

#include <fstream>
#include <nlohmann/json.hpp>

#include "deltabold/learning/catalogue.hpp"
#include "tests/support/files.hpp"

namespace deltabold::learning {

Trials make_trials(const io::Table& table, const Model& model) {
  Trials trials(table.get_row_count());
  const auto each_row = [&](const std::string& name, auto use) {
    const std::vector<double> column = table.get_numbers(name);
    for (std::size_t row = 0; row < trials.size(); ++row) use(trials[row], column[row]);
  };
  each_row(model.get_response_name(), [&](Trial& trial, double response) {
    trial.response = model.get_response_name() == "choice" ? response - 1 : response;
    if (!table.find_column("option1"))
      trial.options = model.name == "rlwm" ? std::vector{1, 2, 3} : std::vector{1, 2};
  });
  for (const char* name : {"option1", "option2"}) {
    if (!table.find_column(name)) continue;
    each_row(name, [](Trial& trial, double label) { trial.options.push_back(static_cast<int>(label)); });
  }
  for (const Input& input : model.inputs) {
    if (table.find_column(input.name)) {
      each_row(input.name, [](Trial& trial, double value) { trial.inputs.push_back(value); });
    } else {
      for (Trial& trial : trials) trial.inputs.push_back(input.fallback.value());
    }
  }
  return trials;
}

std::map<std::string, io::Table> split_by_subject(const io::Table& table) {
  std::map<std::string, std::vector<std::size_t>> rows;
  const std::vector<std::string>& subjects = table.get_cells("subject");
  for (std::size_t row = 0; row < table.get_row_count(); ++row) rows[subjects[row]].push_back(row);
  std::map<std::string, io::Table> tables;
  for (const auto& [subject, subject_rows] : rows) tables[subject] = table.select_rows(subject_rows);
  return tables;
}

std::vector<double> make_parameter_values(const Model& model, const std::map<std::string, double>& named) {
  std::vector<double> values;
  for (const Parameter& parameter : model.parameters) {
    const auto actual = named.find(parameter.name);
    values.push_back(actual == named.end() ? parameter.fixed.value_or(not_available) : actual->second);
  }
  return values;
}

ReferenceCase::ReferenceCase(const std::string& directory) {
  const std::filesystem::path path = test::get_reference_path("models/" + directory);
  const auto about = nlohmann::json::parse(std::ifstream(path / "parameters.json"));
  model = make_built_in_model(about["model"]);
  values = make_parameter_values(model, about["parameters"].get<std::map<std::string, double>>());
  trials = make_trials(io::read_table(path / "trials.tsv"), model);
  latents = io::read_table(path / "latents.tsv");
  log_likelihood = about["log_likelihood"];
}

std::vector<std::string> list_case_names() {
  std::vector<std::string> names = list_built_in_names();
  names.insert(names.end(), {"counterfactual_q_pairs", "lagged_logistic_pairs", "policy_gradient_pairs",
                             "policy_gradient_stiff", "rlwm_rl_decay"});
  return names;
}

}  // namespace deltabold::learning
