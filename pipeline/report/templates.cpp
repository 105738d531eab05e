#include "pipeline/report/templates.hpp"

#include <kainjow/mustache.hpp>
#include <stdexcept>

#include "deltabold/figures/text.hpp"
#include "pipeline/runtime/embedded.hpp"

namespace deltabold::pipeline {
namespace {

namespace mustache = kainjow::mustache;

mustache::data to_mustache_data(const Fields& fields) {
  mustache::data data;
  for (const auto& [name, text] : fields.texts) data.set(name, text.empty() ? mustache::data(false) : text);
  for (const auto& [name, items] : fields.lists) {
    mustache::data list(mustache::data::type::list);
    for (const Fields& item : items) list.push_back(to_mustache_data(item));
    data.set(name, list);
  }
  return data;
}

}  // namespace

std::string_view get_template_file(const std::string& name) {
  return get_embedded_file("pipeline/report/templates/" + name);
}

std::string render_template(const std::string& name, const Fields& fields) {
  mustache::mustache form{std::string(get_template_file(name))};
  const bool is_markup = name.ends_with(".html");
  form.set_custom_escape(
      [&](const std::string& text) { return is_markup ? figures::escape_markup(text) : text; });
  std::string filled = form.render(to_mustache_data(fields));
  if (!form.is_valid()) throw std::logic_error(name + ": " + form.error_message());
  return filled;
}

}  // namespace deltabold::pipeline
