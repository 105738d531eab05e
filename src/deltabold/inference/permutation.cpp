#include "deltabold/inference/permutation.hpp"

#include <cblas.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <memory>

#include "deltabold/core/parallel.hpp"
#include "deltabold/inference/classical_statistic.hpp"
#include "deltabold/inference/lattice.hpp"
#include "deltabold/inference/relabelling.hpp"
#include "deltabold/inference/robust_statistic.hpp"
#include "deltabold/inference/tfce.hpp"
#include "deltabold/inference/z_table.hpp"
#include "deltabold/stats/distributions.hpp"

namespace deltabold::inference {
namespace {

constexpr std::size_t lanes = 64;        // relabellings that share one pass over the data
constexpr std::size_t block_size = 128;  // voxels in one matrix product
using Lanes = Eigen::Array<float, lanes, 1>;

/// What all batches share.
struct Task {
  const Fit& fit;
  Voxels rows;  // where each searched voxel stands in the fit
  Lattice lattice;
  ZTable table;
  float height;
  std::vector<int> signs;
  bool tfce;
};

struct Maxima {
  double peak = 0;
  double extent = 0;
  double mass = 0;
  double tfce = 0;
};

/// The voxels of one sign that pass the height, and by how much.
struct Excursion {
  Voxels voxels;
  std::vector<float> excess;
};

WeightedDesign make_voxel_design(const Fit& fit, std::size_t row) {
  const Dimensions& size = fit.maps.dimensions;
  const float* first = &fit.residuals.weights[size.is_mixed ? row * size.subject_count : 0];
  std::vector<double> weights(first, first + size.subject_count);
  for (const int subject : fit.residuals.missing[row]) weights[subject] = 0;
  return make_weighted_design(fit.model, size.structure, weights);
}

/// A lower bound for the degrees of freedom of any voxel under any relabelling.
double find_min_df(const Fit& fit) {
  const Dimensions& size = fit.maps.dimensions;
  const std::vector<std::vector<int>>& missing = fit.residuals.missing;
  auto df = static_cast<double>(size.subject_count);
  for (std::size_t row = 0; row < missing.size(); ++row) {
    if (size.is_classical()) {
      df = std::min(df, static_cast<double>(size.subject_count - missing[row].size()) -
                            static_cast<double>(size.column_count));
    } else if (!std::isnan(fit.maps.df[row]) &&
               (size.is_mixed || row == 0 || std::isnan(fit.maps.df[row - 1]) ||
                missing[row] != missing[row - 1])) {
      // Welch's degrees of freedom can fall to those of one group.
      for (const VarianceTerm& term : make_voxel_design(fit, row).terms) df = std::min(df, term.df);
    }
  }
  return std::max(size.is_classical() ? size.compute_df2(df) : df - static_cast<double>(size.get_df1() - 1),
                  1.0);
}

/// For each subject, their relabelled row of `design`, in each of the batch's lanes.
std::vector<Lanes> relabel_rows(const Eigen::MatrixXd& design, const Relabellings& relabellings,
                                std::size_t first) {
  std::vector<Lanes> rows(design.size());
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    const Relabellings::Relabelling one = relabellings[std::min(first + lane, relabellings.size() - 1)];
    for (Eigen::Index subject = 0; subject < design.rows(); ++subject) {
      for (Eigen::Index j = 0; j < design.cols(); ++j)
        rows[subject * design.cols() + j][lane] =
            one.sign[subject] * static_cast<float>(design(one.source[subject], j));
    }
  }
  return rows;
}

/// products = data * rows, where `data` has `row_count` rows of one value per subject.
void multiply_rows(const std::vector<float>& data, std::size_t row_count, const std::vector<Lanes>& rows,
                   std::size_t subject_count, std::vector<Lanes>& products) {
  const int depth = static_cast<int>(subject_count);
  const int width = static_cast<int>(rows.size() / subject_count * lanes);
  cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, static_cast<int>(row_count), width, depth, 1,
              data.data(), depth, rows[0].data(), width, 0, products[0].data(), width);
}

/// One pass over the data for `lanes` relabellings.
class Batch {
 public:
  Batch(const Task& task, const Relabellings& relabellings, std::size_t first)
      : task_(task),
        size_(task.fit.maps.dimensions),
        height_value_(task.table.to_statistic(task.height)),
        levels_(task.tfce ? lanes * task.rows.size() : 0) {
    if (size_.is_classical()) {
      scan_classical(relabel_rows(task.fit.residuals.basis, relabellings, first));
    } else {
      scan_robust(relabel_rows(Eigen::MatrixXd::Ones(size_.subject_count, 1), relabellings, first));
    }
  }

  void collect_maxima(std::span<Maxima> maxima) const {
    ClusterFinder finder(task_.lattice);
    for (std::size_t lane = 0; lane < maxima.size(); ++lane) {
      Maxima& lane_maxima = maxima[lane];
      lane_maxima.peak = peaks_[lane];
      for (const Excursion& excursion : excursions_[lane]) {
        for (const Voxels& cluster : finder.find_clusters(excursion.voxels)) {
          double mass = 0;
          for (const std::uint32_t member : cluster) mass += excursion.excess[member];
          lane_maxima.mass = std::max(lane_maxima.mass, mass);
          lane_maxima.extent = std::max(lane_maxima.extent, static_cast<double>(cluster.size()));
        }
      }
    }
    if (!task_.tfce) return;
    Tfce tfce(task_.lattice, task_.signs);
    for (std::size_t lane = 0; lane < maxima.size(); ++lane) {
      const auto levels = std::span(levels_).subspan(lane * task_.rows.size(), task_.rows.size());
      maxima[lane].tfce = tfce.compute_max_score(levels);
    }
  }

 private:
  void scan_classical(const std::vector<Lanes>& rows) {
    const Residuals& residuals = task_.fit.residuals;
    const std::size_t stride = residuals.sample.get_stride();
    const std::size_t product_count = size_.component_count * size_.column_count;
    ClassicalStatistic<Lanes> statistic(size_, rows);
    std::vector<float> data(block_size * stride);
    std::vector<Lanes> products(block_size * product_count);
    for (std::size_t first = 0; first < task_.rows.size(); first += block_size) {
      const std::size_t count = std::min(block_size, task_.rows.size() - first);
      for (std::size_t i = 0; i < count; ++i)
        std::ranges::copy(residuals.sample.at(task_.rows[first + i]), &data[i * stride]);
      multiply_rows(data, count * size_.component_count, rows, size_.subject_count, products);
      for (std::size_t i = 0; i < count; ++i) {
        const std::size_t row = task_.rows[first + i];
        statistic.set_missing_subjects(residuals.missing[row]);
        statistic.evaluate_voxel(&products[i * product_count],
                                 &residuals.squares[row * size_.component_count * size_.component_count]);
        keep_values(first + i, statistic.value, statistic.df);
      }
    }
  }

  void scan_robust(const std::vector<Lanes>& signs) {
    const Residuals& residuals = task_.fit.residuals;
    const auto get_residuals = [&](std::size_t voxel) {
      return Eigen::Map<const Eigen::MatrixXf>(residuals.sample.at(task_.rows[voxel]).data(),
                                               size_.subject_count, size_.component_count);
    };
    RobustStatistic<Lanes> statistic(size_);
    const std::size_t product_count =
        size_.component_count * count_projections(task_.fit.model, size_.structure);
    std::vector<float> data(block_size * product_count * size_.subject_count);
    std::vector<Lanes> products(block_size * product_count);
    std::vector<std::shared_ptr<const WeightedDesign>> designs(block_size);
    for (std::size_t first = 0; first < task_.rows.size(); first += block_size) {
      const std::size_t count = std::min(block_size, task_.rows.size() - first);
      for (std::size_t i = 0; i < count; ++i) {
        const std::size_t row = task_.rows[first + i];
        const bool is_same = i > 0 && !size_.is_mixed &&
                             residuals.missing[row] == residuals.missing[task_.rows[first + i - 1]];
        designs[i] =
            is_same ? designs[i - 1] : std::make_shared<WeightedDesign>(make_voxel_design(task_.fit, row));
        statistic.write_projections(*designs[i], get_residuals(first + i),
                                    &data[i * product_count * size_.subject_count]);
      }
      multiply_rows(data, count * product_count, signs, size_.subject_count, products);
      for (std::size_t i = 0; i < count; ++i) {
        statistic.evaluate_voxel(*designs[i], get_residuals(first + i), &products[i * product_count]);
        keep_values(first + i, statistic.value, statistic.df);
      }
    }
  }

  void keep_values(std::size_t voxel, const Lanes& value, const Lanes& df) {
    keep_high_values(voxel, value, df);
    if (task_.tfce) keep_levels(voxel, value, df);
  }

  /// Most values can neither pass the height nor be a new peak, and are never turned into z.
  void keep_high_values(std::size_t voxel, const Lanes& value, const Lanes& df) {
    const Lanes strength = task_.signs.size() == 2 ? Lanes(value.abs()) : Lanes(value * task_.signs[0]);
    int high = 0;
    for (std::size_t lane = 0; lane < lanes; ++lane) high |= strength[lane] > floors_[lane] ? 1 : 0;
    if (high == 0) return;
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      if (!(strength[lane] > floors_[lane] && df[lane] > 0)) continue;
      const float z = task_.table.to_z(strength[lane], df[lane]);
      if (z > peaks_[lane]) {
        peaks_[lane] = z;
        floors_[lane] = task_.table.to_statistic(std::min(z, task_.height));
      }
      if (z <= task_.height) continue;
      Excursion& excursion = excursions_[lane][value[lane] < 0 ? 1 : 0];
      excursion.voxels.push_back(voxel);
      excursion.excess.push_back(task_.table.to_statistic(z) - height_value_);
    }
  }

  void keep_levels(std::size_t voxel, const Lanes& values, const Lanes& df) {
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      const float value = values[lane];
      if (std::isnan(value) || !(df[lane] > 0)) continue;
      const float z = std::max(task_.table.to_z(std::abs(value), df[lane]), 0.0F);
      levels_[lane * task_.rows.size() + voxel] = Tfce::compute_level(std::copysign(z, value));
    }
  }

  const Task& task_;
  Dimensions size_;
  float height_value_;
  std::vector<Tfce::Level> levels_;
  Lanes peaks_ = Lanes::Zero();
  Lanes floors_ = Lanes::Zero();  // the statistic at the height, or at the peak so far if that is lower

  std::array<std::array<Excursion, 2>, lanes> excursions_;
};

NullMaxima make_null_maxima(const std::vector<Maxima>& maxima, double Maxima::*measure) {
  std::vector<double> values(maxima.size());
  std::ranges::transform(maxima, values.begin(), measure);
  return NullMaxima(std::move(values));
}

}  // namespace

NullMaxima::NullMaxima(std::vector<double> maxima) : sorted_(std::move(maxima)) {
  // The labelling as it is, and any that ties with it, reaches every observed value, whatever the rounding.
  const double observed_maximum = sorted_.front();
  for (double& value : sorted_) {
    if (value >= observed_maximum * (1 - 1e-5)) value = std::numeric_limits<double>::infinity();
  }
  std::ranges::sort(sorted_);
}

double NullMaxima::compute_p(double observed) const {
  if (sorted_.empty() || std::isnan(observed)) return not_available;
  return static_cast<double>(sorted_.end() - std::ranges::lower_bound(sorted_, observed)) /
         static_cast<double>(sorted_.size());
}

NullDistribution compute_permutation_null(const Fit& fit, const space::Mask& search, const Options& options,
                                          const std::function<void(double)>& report_progress) {
  if (options.permutations == 0) return {};
  openblas_set_num_threads(1);
  const Dimensions& size = fit.maps.dimensions;
  const Task task{fit,
                  fit.maps.mask.find_positions(search),
                  Lattice(search, options.connectivity),
                  ZTable(size, find_min_df(fit)),
                  static_cast<float>(stats::compute_normal_critical(options.height)),
                  list_signs(options.sides, size),
                  options.tfce};
  const bool symmetric = size.get_df1() > 1 || options.sides == Sides::both;
  const Relabellings relabellings(fit.model, options.permutations, symmetric, options.seed,
                                  size.is_classical());
  std::vector<Maxima> maxima(relabellings.size());
  const std::size_t batches = (maxima.size() + lanes - 1) / lanes;
  run_parallel_loop(batches, [&](std::size_t batch) {
    const std::size_t first = batch * lanes;
    Batch(task, relabellings, first)
        .collect_maxima(std::span(maxima).subspan(first, std::min(lanes, maxima.size() - first)));
    if (report_progress) report_progress(1 / static_cast<double>(batches));
  });
  return {maxima.size(),
          relabellings.is_exact(),
          make_null_maxima(maxima, &Maxima::peak),
          make_null_maxima(maxima, &Maxima::extent),
          make_null_maxima(maxima, &Maxima::mass),
          options.tfce ? make_null_maxima(maxima, &Maxima::tfce) : NullMaxima()};
}

}  // namespace deltabold::inference
