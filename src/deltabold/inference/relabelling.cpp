#include "deltabold/inference/relabelling.hpp"

#include <algorithm>
#include <numeric>

#include "deltabold/core/random.hpp"

namespace deltabold::inference {

Relabellings::Relabellings(const Model& model, std::size_t max_count, bool symmetric, std::uint64_t seed,
                           bool can_shuffle)
    : subjects_(model.get_subject_count()),
      shuffles_(can_shuffle && model.is_exchangeable()),
      seed_(seed),
      size_(max_count + 1) {
  const std::size_t free_signs = subjects_ - (symmetric ? 1 : 0);
  if (shuffles_) {
    list_shuffles(model, max_count);
  } else if (free_signs < 32 && std::size_t{1} << free_signs <= max_count) {
    exact_ = true;
    size_ = std::size_t{1} << free_signs;
  }
}

void Relabellings::list_shuffles(const Model& model, std::size_t max_count) {
  std::vector<int> labels(subjects_);  // the first subject with the same design row
  std::vector<double> matching(subjects_);
  double count = 1;
  for (std::size_t subject = 0; subject < subjects_; ++subject) {
    int& label = labels[subject];
    const auto is_different = [&](const Regressor& column) {
      return column.values[label] != column.values[subject];
    };
    while (std::ranges::any_of(model.columns, is_different)) ++label;
    count = count * static_cast<double>(subject + 1) / ++matching[label];
    if (count > static_cast<double>(max_count)) return;
  }
  do {
    listed_.push_back(labels);
    std::ranges::next_permutation(labels);
  } while (labels != listed_.front());
  exact_ = true;
  size_ = listed_.size();
}

Relabellings::Relabelling Relabellings::operator[](std::size_t index) const {
  Relabelling one{std::vector<int>(subjects_), std::vector<float>(subjects_, 1)};
  std::iota(one.source.begin(), one.source.end(), 0);
  if (exact_ && shuffles_) {
    one.source = listed_[index];
  } else if (exact_) {
    for (std::size_t i = 0; i < subjects_; ++i) one.sign[i] = (index >> i & 1) != 0 ? -1 : 1;
  } else if (index > 0) {
    Random random(seed_, "relabelling", index);
    if (shuffles_) random.shuffle_values(one.source);
    for (float& sign : one.sign) sign = shuffles_ || random.chance(0.5) ? 1 : -1;
  }
  return one;
}

}  // namespace deltabold::inference
