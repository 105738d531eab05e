// Trials hold labels as codes, but the expressions of a rules file must see them as the user wrote them.
#include <fmt/core.h>

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <set>

#include "deltabold/core/text.hpp"
#include "deltabold/expr/spelling.hpp"
#include "deltabold/learning/rules/compiled.hpp"

namespace deltabold::learning {
namespace {

using expr::Op;
using expr::Value;

/// Beside numeric labels, texts are numbered from here, so that they equal no number in the data.
constexpr double text_offset = 1e15;

enum class Role { stored, initial, index, compared, compared_with_source };

struct Literal {
  Formula* formula = nullptr;
  Role role = Role::stored;
};

/// Values that meet in a comparison, an index or an assignment, and so need one encoding.
struct Domain {
  /// 0 for the options, and 1 + the index of each label input.
  std::vector<std::size_t> sources;
  std::vector<Literal> literals;
  /// Where a value is computed with, or is compared with a computed number.
  std::vector<const Formula*> numeric_uses;
};

/// Partitions the values of the rules into domains, by unification.
class DomainFinder {
 public:
  DomainFinder(CompiledRules& rules, const std::vector<Input>& inputs) : rules_(rules) {
    slot_nodes_[option_slot] = slot_nodes_[chosen_slot] = slot_nodes_[unchosen_slot] = add_node({{0}});
    for (std::size_t index = 0; index < inputs.size(); ++index) {
      if (inputs[index].kind == Input::Kind::label)
        slot_nodes_[rules.input_slots + index] = add_node({{index + 1}});
    }
    for (std::size_t index = 0; index < rules.signals.size(); ++index)
      slot_nodes_[rules.signal_slots + index] = add_node({});
    first_table_node_ = nodes_.size();
    nodes_.resize(nodes_.size() + rules.initial.size() * (1 + max_index_count));
  }

  std::vector<Domain> find_domains() {
    for (std::size_t table = 0; table < rules_.initial.size(); ++table) {
      bind_index_names(initial_index_slots, table);
      links_.emplace_back(get_table_node(table), visit_formula(rules_.initial[table], Role::initial));
    }
    visit_number(rules_.choice);
    if (rules_.noise) visit_number(*rules_.noise);
    for (std::size_t index = 0; index < rules_.signals.size(); ++index)
      links_.emplace_back(slot_nodes_.at(rules_.signal_slots + index), visit_formula(rules_.signals[index]));
    for (CompiledRules::Update& update : rules_.updates) {
      bind_index_names(swept_index_slots, update.target.slot);
      const std::size_t target = visit_formula(update.target);
      links_.emplace_back(target, visit_formula(update.value));
    }
    return merge_nodes();
  }

 private:
  std::size_t add_node(Domain node) {
    nodes_.push_back(std::move(node));
    return nodes_.size() - 1;
  }

  /// The node of the table's values. Those of its indices follow it.
  std::size_t get_table_node(std::size_t table) const {
    return first_table_node_ + table * (1 + max_index_count);
  }

  void bind_index_names(std::size_t first_slot, std::size_t table) {
    for (std::size_t index = 0; index < max_index_count; ++index)
      slot_nodes_[first_slot + index] = get_table_node(table) + 1 + index;
  }

  bool is_source(const Formula& formula) const {
    const auto node = slot_nodes_.find(formula.slot);
    return formula.op == Op::name && node != slot_nodes_.end() && !nodes_[node->second].sources.empty();
  }

  void visit_number(Formula& formula) {
    const std::size_t node = visit_formula(formula);
    nodes_[node].numeric_uses.push_back(&formula);
  }

  /// Returns the node of the formula's value. `role` applies if the formula is a literal.
  std::size_t visit_formula(Formula& formula, Role role = Role::stored) {
    std::vector<Formula>& operands = formula.arguments;
    switch (formula.op) {
      case Op::number:
        return add_node({.literals = {{&formula, role}}});
      case Op::name:
        if (slot_nodes_.contains(formula.slot)) return slot_nodes_.at(formula.slot);
        break;
      case Op::index:
        for (std::size_t index = 0; index < operands.size(); ++index)
          links_.emplace_back(get_table_node(formula.slot) + 1 + index,
                              visit_formula(operands[index], Role::index));
        return get_table_node(formula.slot);
      case Op::choose:
        visit_number(operands[0]);
        return link_operands(operands[1], operands[2], role);
      case Op::equal:
      case Op::not_equal:
        link_operands(
            operands[0], operands[1],
            is_source(operands[0]) || is_source(operands[1]) ? Role::compared_with_source : Role::compared);
        break;
      case Op::missing:
        visit_formula(operands[0]);
        break;
      default:
        for (Formula& operand : operands) visit_number(operand);
    }
    return add_node({.numeric_uses = {&formula}});
  }

  std::size_t link_operands(Formula& a, Formula& b, Role role) {
    const std::size_t node = visit_formula(a, role);
    links_.emplace_back(node, visit_formula(b, role));
    return node;
  }

  std::vector<Domain> merge_nodes() const {
    boost::disjoint_sets_with_storage<> sets(nodes_.size());
    for (const auto& [a, b] : links_) sets.union_set(a, b);
    std::vector<Domain> domains(nodes_.size());
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
      Domain& domain = domains[sets.find_set(node)];
      std::ranges::copy(nodes_[node].sources, std::back_inserter(domain.sources));
      std::ranges::copy(nodes_[node].literals, std::back_inserter(domain.literals));
      std::ranges::copy(nodes_[node].numeric_uses, std::back_inserter(domain.numeric_uses));
    }
    return domains;
  }

  CompiledRules& rules_;
  std::vector<Domain> nodes_;
  std::vector<std::pair<std::size_t, std::size_t>> links_;
  std::map<std::size_t, std::size_t> slot_nodes_;
  std::size_t first_table_node_ = 0;
};

/// Gives each label and literal of one domain the number that the expressions compute with.
class DomainEncoder {
 public:
  DomainEncoder(const Domain& domain, const std::vector<LabelSet>& sets) : domain_(domain), sets_(sets) {
    for (const std::size_t source : domain.sources) {
      if (!sets[source].name.empty()) names_.push_back(sets[source].name);
      is_exact_ = is_exact_ || sets[source].is_exact;
      for (const Value& value : sets[source].values) {
        if (value.is_number()) numbers_.insert(value.number);
      }
    }
    has_positional_indices_ = find_positional_indices();
  }

  void encode_labels(CompiledRules& rules) {
    for (const std::size_t source : domain_.sources) {
      const LabelSet& set = sets_[source];
      for (std::size_t index = 0; index < set.values.size(); ++index) {
        const double number = encode_label(set.values[index], set.codes[index], rules.choice.location);
        if (number != set.codes[index]) rules.label_numbers[source][set.codes[index]] = number;
        if (numbers_by_label_.emplace(set.values[index].get_label(), number).second)
          labels_.push_back(set.values[index].get_label());
      }
    }
  }

  void encode_literals(const CompiledRules& rules, Diagnostics& diagnostics) {
    const bool is_renumbered = has_positional_indices_ || !text_numbers_.empty();
    const bool has_go_options = rules.response == Response::go && domain_.sources.front() == 0;
    if (is_renumbered && !domain_.numeric_uses.empty())
      warn_of_numbering(*domain_.numeric_uses.front(), diagnostics);
    for (const auto& [formula, role] : domain_.literals) {
      if (formula->text) {
        encode_text_literal(*formula, diagnostics);
      } else if (std::isnan(formula->number) || role == Role::stored) {
        continue;
      } else if (role == Role::initial) {
        // State that holds a label starts at 0 for "no label yet", which must not match a label 0.
        if (formula->number == 0 && numbers_.contains(0) && !is_renumbered && domain_.numeric_uses.empty() &&
            !has_go_options)
          formula->number = *numbers_.begin() - 1;
      } else if (has_positional_indices_) {
        if (role == Role::compared_with_source) warn_of_numbering(*formula, diagnostics);
      } else if (is_renumbered && numbers_.empty()) {
        warn_of_numbering(*formula, diagnostics);
      } else if (!numbers_.contains(formula->number) && role == Role::compared_with_source) {
        warn_of_unmatched(*formula, format_number(formula->number), diagnostics);
      }
    }
  }

 private:
  /// Whether a table is indexed both by the labels and by each of 1 to their count, as in Q[1] - Q[2] with
  /// Q[chosen]. Those numbers can only be positions.
  bool find_positional_indices() const {
    std::set<double> indices;
    for (const auto& [formula, role] : domain_.literals) {
      if (role == Role::index && !formula->text) indices.insert(formula->number);
    }
    const LabelSet& set = sets_[domain_.sources.front()];
    return domain_.sources.size() == 1 && indices.size() > 1 && std::ranges::equal(indices, set.codes) &&
           !std::ranges::equal(set.values, set.codes, {}, &Value::number);
  }

  double encode_label(const Value& value, double code, const SourceLocation& location) {
    if (const std::optional<std::string> first = spellings_.add_label(value); first && !is_exact_)
      throw expr::make_spelling_error(location, names_.back(), value.text, *first);
    if (has_positional_indices_) return code;
    if (value.is_number()) return value.number;
    const double next = (numbers_.empty() ? 1 : text_offset) + double(text_numbers_.size());
    return text_numbers_.try_emplace(value.text, next).first->second;
  }

  void encode_text_literal(Formula& formula, Diagnostics& diagnostics) {
    const Value value = Value::parse_cell(formula.text.value_or(""));
    for (const std::string& label : {value.text, value.get_label()}) {
      if (!numbers_by_label_.contains(label)) continue;
      formula.number = numbers_by_label_.at(label);
      return;
    }
    formula.number = encode_label(value, -text_offset, formula.location);
    warn_of_unmatched(formula, "\"" + value.text + "\"", diagnostics);
  }

  void warn_of_numbering(const Formula& formula, Diagnostics& diagnostics) const {
    diagnostics.add_warning(
        {"label_used_as_number", formula.location,
         fmt::format("the labels of {} are used as numbers here, so they are numbered in the order {}",
                     join_strings(names_), format_truncated_list(labels_)),
         fmt::format("compare with the label itself, as in {} == \"{}\", and index by labels only",
                     names_.front(), labels_.front())});
  }

  void warn_of_unmatched(const Formula& formula, const std::string& literal, Diagnostics& diagnostics) const {
    if (names_.empty()) return;
    diagnostics.add_warning(
        {"unmatched_label", formula.location,
         fmt::format("{} is never {} in this study", join_strings(names_, " or "), literal),
         "use one of: " + format_truncated_list(labels_)});
  }

  const Domain& domain_;
  const std::vector<LabelSet>& sets_;
  std::vector<std::string> names_;
  std::vector<std::string> labels_;
  std::set<double> numbers_;
  std::map<std::string, double> text_numbers_;
  std::map<std::string, double> numbers_by_label_;
  expr::SpellingIndex spellings_;
  bool is_exact_ = false;
  bool has_positional_indices_ = false;
};

}  // namespace

void check_text_literals(CompiledRules rules, const std::vector<Input>& inputs) {
  for (const Domain& domain : DomainFinder(rules, inputs).find_domains()) {
    for (const Literal& literal : domain.literals) {
      if (!literal.formula->text || !domain.sources.empty()) continue;
      throw InputError(
          "invalid_expression", literal.formula->location,
          fmt::format("the text \"{}\" is not compared with a label", literal.formula->text.value_or("")),
          "compare it with option, chosen or an input of the kind label");
    }
  }
}

CompiledRules bind_labels(CompiledRules rules, const std::vector<Input>& inputs,
                          const std::vector<LabelSet>& sets, Diagnostics& diagnostics) {
  for (const Domain& domain : DomainFinder(rules, inputs).find_domains()) {
    if (domain.sources.empty()) continue;
    DomainEncoder encoder(domain, sets);
    encoder.encode_labels(rules);
    encoder.encode_literals(rules, diagnostics);
  }
  return rules;
}

}  // namespace deltabold::learning
