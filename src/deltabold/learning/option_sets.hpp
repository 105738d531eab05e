#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace deltabold::learning {

/// One answered trial of a study that records the chosen label, but not the options.
struct ChoiceRecord {
  std::size_t participant = 0;
  /// The participant's trials of one context, such as a block, have the same options.
  std::size_t context = 0;
  int label = 0;
};

struct OptionSets {
  /// Each set of options. An empty set stands for options that the choices do not show.
  std::vector<std::vector<int>> sets;
  /// For each record, an index into `sets`.
  std::vector<std::size_t> set_indices;
  /// How many options were added, with negative codes, to sets that were smaller than usual.
  int unchosen_count = 0;

  const std::vector<int>& get_options(std::size_t record) const { return sets[set_indices[record]]; }
};

/// Labels are on offer together if a chain of shared contexts links them. Where only different participants
/// link them, and most participants chose among equally many, each participant has a separate subset. So has
/// each context if most contexts have equally many labels, and none has more.
OptionSets infer_option_sets(std::span<const ChoiceRecord> records);

}  // namespace deltabold::learning
