#include "deltabold/learning/option_sets.hpp"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <limits>
#include <map>
#include <set>
#include <utility>

namespace deltabold::learning {
namespace {

/// With fewer trials, a label's absence is no evidence that it was not on offer.
constexpr std::size_t min_trials_per_option = 3;

/// With fewer contexts, their equal numbers of labels may be chance.
constexpr std::size_t min_context_count = 4;

/// Records that are linked.
struct Component {
  std::vector<std::size_t> records;
  std::set<int> labels;
};

/// Links each record to the first one with the same key.
template <class GetKey>
void link_records(std::span<const ChoiceRecord> records, boost::disjoint_sets_with_storage<>& sets,
                  GetKey get_key) {
  std::map<decltype(get_key(records[0])), std::size_t> first_records;
  for (std::size_t index = 0; index < records.size(); ++index)
    sets.union_set(index, first_records.try_emplace(get_key(records[index]), index).first->second);
}

std::map<std::size_t, Component> get_components(std::span<const ChoiceRecord> records,
                                                boost::disjoint_sets_with_storage<>& sets) {
  std::map<std::size_t, Component> components;
  for (std::size_t index = 0; index < records.size(); ++index) {
    Component& component = components[sets.find_set(index)];
    component.records.push_back(index);
    component.labels.insert(records[index].label);
  }
  return components;
}

/// Whether most of the parts have `size` labels, and enough trials to show it.
bool has_typical_size(const std::vector<const Component*>& parts, std::size_t size) {
  const std::size_t count = std::ranges::count_if(parts, [&](const Component* part) {
    return part->labels.size() == size && part->records.size() >= min_trials_per_option * size;
  });
  return 2 * count > parts.size();
}

/// The size above 1 that most parts have; 0 if there is none.
std::size_t find_typical_size(const std::vector<const Component*>& parts) {
  std::set<std::size_t> sizes;
  for (const Component* part : parts) sizes.insert(part->labels.size());
  const auto size = std::ranges::find_if(
      sizes, [&](std::size_t candidate) { return candidate > 1 && has_typical_size(parts, candidate); });
  return size == sizes.end() ? 0 : *size;
}

std::size_t get_max_size(const std::vector<const Component*>& parts) {
  std::size_t max_size = 0;
  for (const Component* part : parts) max_size = std::max(max_size, part->labels.size());
  return max_size;
}

/// An `option_count` of 0 adds an unknown set.
void add_offer(const Component& component, std::size_t option_count, OptionSets& option_sets) {
  for (const std::size_t record : component.records)
    option_sets.set_indices[record] = option_sets.sets.size();
  std::vector<int>& options = option_sets.sets.emplace_back(component.labels.begin(), component.labels.end());
  while (options.size() < option_count)
    options.push_back(std::numeric_limits<int>::min() + option_sets.unchosen_count++);
  options.resize(option_count);
}

}  // namespace

OptionSets infer_option_sets(std::span<const ChoiceRecord> records) {
  boost::disjoint_sets_with_storage<> sets(records.size());
  link_records(records, sets,
               [](const ChoiceRecord& record) { return std::pair(record.participant, record.context); });
  const std::map<std::size_t, Component> contexts = get_components(records, sets);
  link_records(records, sets,
               [](const ChoiceRecord& record) { return std::pair(record.participant, record.label); });
  const std::map<std::size_t, Component> individual = get_components(records, sets);
  link_records(records, sets, [](const ChoiceRecord& record) { return record.label; });
  const std::map<std::size_t, Component> pooled = get_components(records, sets);
  std::map<std::size_t, std::vector<const Component*>> parts_by_root;
  std::vector<const Component*> all_parts;
  for (const auto& [root, part] : individual)
    parts_by_root[sets.find_set(root)].push_back(all_parts.emplace_back(&part));
  std::map<std::size_t, std::vector<const Component*>> contexts_by_root;
  for (const auto& [root, context] : contexts) contexts_by_root[sets.find_set(root)].push_back(&context);
  const std::size_t modal_size = get_max_size(all_parts);
  const bool has_modal_size = modal_size > 1 && has_typical_size(all_parts, modal_size);

  OptionSets option_sets{.set_indices = std::vector<std::size_t>(records.size())};
  for (const auto& [root, whole] : pooled) {
    const std::vector<const Component*>& parts = parts_by_root.at(root);
    const std::size_t max_size = get_max_size(parts);
    const std::size_t size = whole.labels.size();
    const std::vector<const Component*>& blocks = contexts_by_root.at(root);
    const std::size_t block_size = get_max_size(blocks), typical_size = find_typical_size(parts);
    if (block_size < size && blocks.size() >= min_context_count && find_typical_size(blocks) == block_size) {
      // No context has more labels than most have, so the contexts offer different subsets.
      for (const Component* block : blocks) add_offer(*block, block_size, option_sets);
    } else if (max_size < size && typical_size > 0) {
      for (const Component* part : parts)
        add_offer(*part, std::max(typical_size, part->labels.size()), option_sets);
    } else if (pooled.size() == 1) {
      add_offer(whole, size, option_sets);
    } else {
      // One participant may never try an option of a block. Several who chose the same few had only those.
      const std::size_t count = has_modal_size && (parts.size() == 1 || size == 1) ? modal_size : size;
      add_offer(whole, count > 1 && whole.records.size() >= min_trials_per_option * count ? count : 0,
                option_sets);
    }
  }
  return option_sets;
}

}  // namespace deltabold::learning
