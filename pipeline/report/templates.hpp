#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace deltabold::pipeline {

/// What the names in a Mustache template stand for. A section on an empty text is skipped.
struct Fields {
  std::map<std::string, std::string> texts;
  std::map<std::string, std::vector<Fields>> lists;

  void set_flag(const std::string& name, bool predicate) { texts[name] = predicate ? "true" : ""; }
};

/// A file of pipeline/report/templates.
std::string_view get_template_file(const std::string& name);

/// In a template that ends in .html, {{name}} is escaped.
std::string render_template(const std::string& name, const Fields& fields);

/// NiiVue, or nothing if the build could not get it.
std::string_view get_viewer_library();

}  // namespace deltabold::pipeline
