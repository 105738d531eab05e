#include "deltabold/glm/group_evidence.hpp"

#include <Eigen/Eigenvalues>
#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <map>

#include "deltabold/core/missing.hpp"
#include "deltabold/core/parallel.hpp"

namespace deltabold::glm {
namespace {

using Eigen::Index;

/// Relative information below this is rounding error of the single-precision terms.
constexpr double min_information = 1e-5;

/// Participants and columns as indices that hold across sessions.
struct SessionIndices {
  std::vector<std::size_t> participants;
  std::vector<std::vector<Index>> columns;
  Index column_count = 0;
};

SessionIndices index_sessions(std::span<const SessionLikelihood> sessions) {
  std::map<std::string, std::size_t> participants;
  std::map<std::string, Index> columns;
  SessionIndices indices;
  for (const SessionLikelihood& session : sessions) {
    indices.participants.push_back(
        participants.emplace(session.participant, participants.size()).first->second);
    indices.columns.emplace_back();
    for (const std::string& name : session.columns)
      indices.columns.back().push_back(columns.emplace(name, std::ssize(columns)).first->second);
  }
  indices.column_count = std::ssize(columns);
  return indices;
}

/// Scores one voxel or ROI at a time. A fixed `Size` avoids allocations, and may exceed the column count.
template <int Size>
class EvidenceScorer {
 public:
  EvidenceScorer(std::span<const SessionLikelihood> sessions, const SessionIndices& indices)
      : inputs_(sessions),
        indices_(indices),
        size_(Size == Eigen::Dynamic ? indices.column_count : Size),
        identity_(Matrix::Identity(size_, size_)) {}

  void score_sessions(Index location, Eigen::MatrixXd& evidence) {
    unpack_sessions(location);
    if (sessions_.empty()) return;
    const Matrix padding = whiten_sessions();
    if (count_participants() < min_prior_participants) {
      for (const Session& session : sessions_)
        evidence(session.index, location) = score_without_prior(session);
      return;
    }
    // Two-step method of moments (DerSimonian & Kacker, 2007): the first estimate only sets the weights.
    weight_sessions(0 * identity_, padding);
    weight_sessions(estimate_prior(inputs_.size()).covariance, padding);
    for (const Session& session : sessions_) {
      Prior prior = estimate_prior(session.participant);
      // The sampling covariance of the prior's mean.
      prior.covariance += (prior.covariance + identity_) / prior.session_count;
      evidence(session.index, location) = score_with_prior(session, prior);
    }
  }

 private:
  using Matrix = Eigen::Matrix<double, Size, Size>;
  using Vector = Eigen::Matrix<double, Size, 1>;

  struct Session {
    Index index;
    std::size_t participant;
    Vector gradient;
    Matrix information;
    /// The inverse of the estimate's total covariance, and its square.
    Matrix weight, squared_weight;
    /// `weight` times the estimate, and the covariance that noise gives that.
    Vector weighted_estimate;
    Matrix noise;
  };

  struct Prior {
    Vector mean;
    Matrix covariance;
    double session_count;
  };

  void decompose_matrix(const Matrix& symmetric) {
    if constexpr (Size == 2) {
      solver_.computeDirect(symmetric);
    } else {
      solver_.compute(symmetric);
    }
  }

  Matrix transform_eigenvalues(const Matrix& symmetric, double (*transform)(double)) {
    decompose_matrix(symmetric);
    const Matrix scaled = solver_.eigenvectors() * solver_.eigenvalues().unaryExpr(transform).asDiagonal();
    return scaled * solver_.eigenvectors().transpose();
  }

  static double invert_root(double value) { return value > 0 ? 1 / std::sqrt(value) : 0; }

  static Matrix transform_covariance(const Matrix& transform, const Matrix& covariance) {
    return transform * covariance * transform.transpose();
  }

  void unpack_sessions(Index location) {
    sessions_.clear();
    for (std::size_t index = 0; index < inputs_.size(); ++index) {
      const auto terms = inputs_[index].terms.col(location);
      if (!terms.allFinite()) continue;
      const Vector zeros = Vector::Zero(size_);
      const Matrix empty = 0 * identity_;
      Session& session = sessions_.emplace_back(
          Session{Index(index), indices_.participants[index], zeros, empty, empty, empty, zeros, empty});
      const std::vector<Index>& columns = indices_.columns[index];
      Index term = 1;
      for (const Index column : columns) session.gradient[column] = terms[term++];
      for (std::size_t i = 0; i < columns.size(); ++i) {
        for (std::size_t j = 0; j <= i; ++j)
          session.information(columns[i], columns[j]) = session.information(columns[j], columns[i]) =
              terms[term++];
      }
    }
  }

  std::size_t count_participants() const {
    std::vector<bool> has_data(inputs_.size());
    for (const Session& session : sessions_) has_data[session.participant] = true;
    return std::ranges::count(has_data, true);
  }

  /// Changes to coordinates in which the mean information is the identity, so that only the span of the
  /// columns matters. Returns a diagonal matrix with 1 for each coordinate that no session determines.
  Matrix whiten_sessions() {
    Matrix mean = 0 * identity_;
    for (const Session& session : sessions_) mean += session.information / double(sessions_.size());
    const Matrix scaling = mean.diagonal().unaryExpr(&invert_root).asDiagonal();
    decompose_matrix(transform_covariance(scaling, mean));
    Matrix whitening = solver_.eigenvectors().transpose() * scaling, padding = 0 * identity_;
    for (Index row = 0; row < size_; ++row) {
      const double information = solver_.eigenvalues()[row];
      whitening.row(row) *= information > min_information ? invert_root(information) : 0;
      padding(row, row) = information > min_information ? 0 : 1;
    }
    for (Session& session : sessions_) {
      session.gradient = whitening * session.gradient;
      session.information = transform_covariance(whitening, session.information);
    }
    return padding;
  }

  /// Weights for a between-participant `covariance`, in coordinates in which their mean is the identity.
  void weight_sessions(const Matrix& covariance, const Matrix& padding) {
    Matrix mean = 0 * identity_;
    for (Session& session : sessions_) {
      const Matrix information = session.information + padding;
      const Matrix shrinkage = Matrix(identity_ + information * covariance).inverse();
      session.weight = shrinkage * information;
      session.weighted_estimate = shrinkage * session.gradient;
      session.noise = transform_covariance(shrinkage, information);
      mean += session.weight / double(sessions_.size());
    }
    weight_scaling_ = transform_eigenvalues(mean, invert_root);
    for (Session& session : sessions_) {
      session.weight = transform_covariance(weight_scaling_, session.weight);
      session.squared_weight = session.weight * session.weight;
      session.weighted_estimate = weight_scaling_ * session.weighted_estimate;
      session.noise = transform_covariance(weight_scaling_, session.noise);
    }
  }

  Prior estimate_prior(std::size_t omitted_participant) {
    // The ridge gives a prior of 0 to a beta that only the omitted participant determines.
    Matrix weight = min_information * identity_, squared_weight = weight, scatter = 0 * identity_;
    Vector sum = Vector::Zero(size_);
    double count = 0;
    for (const Session& session : sessions_) {
      if (session.participant == omitted_participant) continue;
      weight += session.weight;
      squared_weight += session.squared_weight;
      sum += session.weighted_estimate;
      scatter -= session.noise;
      ++count;
    }
    const Vector mean = Matrix(weight.inverse()) * sum;
    Vector residual = sum;
    for (const Session& session : sessions_) {
      if (session.participant == omitted_participant) continue;
      residual.noalias() = session.weighted_estimate - session.weight * mean;
      scatter.noalias() += (count / (count - 1) * residual) * residual.transpose();
    }
    const Matrix unweighting = weight_scaling_ * transform_eigenvalues(squared_weight, invert_root);
    return {weight_scaling_ * mean,
            transform_eigenvalues(transform_covariance(unweighting, scatter),
                                  [](double variance) { return std::max(variance, 0.0); }),
            count};
  }

  double score_with_prior(const Session& session, const Prior& prior) const {
    const Vector residual = session.gradient - session.information * prior.mean;
    const Matrix inflation = identity_ + prior.covariance * session.information;
    const Vector shift = Matrix(inflation.inverse()) * Vector(prior.covariance * residual);
    return (prior.mean.dot(session.gradient + residual) + residual.dot(shift) -
            std::log(inflation.determinant())) /
           2;
  }

  double score_without_prior(const Session& session) {
    decompose_matrix(session.information);
    double evidence = 0;
    for (Index index = 0; index < size_; ++index) {
      const double information = solver_.eigenvalues()[index];
      const double gradient = solver_.eigenvectors().col(index).dot(session.gradient);
      if (information > min_information) evidence += (gradient * gradient / information - 1) / 2;
    }
    return evidence;
  }

  std::span<const SessionLikelihood> inputs_;
  const SessionIndices& indices_;
  Index size_;
  Matrix identity_, weight_scaling_ = identity_;
  Eigen::SelfAdjointEigenSolver<Matrix> solver_;
  std::vector<Session> sessions_;
};

template <int Size>
Eigen::MatrixXd score_locations(std::span<const SessionLikelihood> sessions, const SessionIndices& indices) {
  constexpr Index batch_size = 256;
  const Index location_count = sessions[0].terms.cols();
  Eigen::MatrixXd evidence = Eigen::MatrixXd::Constant(std::ssize(sessions), location_count, not_available);
  run_parallel_loop((location_count + batch_size - 1) / batch_size, [&](std::size_t batch) {
    EvidenceScorer<Size> scorer(sessions, indices);
    const Index first = Index(batch) * batch_size;
    for (Index location = first; location < std::min(first + batch_size, location_count); ++location)
      scorer.score_sessions(location, evidence);
  });
  return evidence;
}

}  // namespace

Eigen::MatrixXd compute_log_evidence(std::span<const SessionLikelihood> sessions) {
  const SessionIndices indices = index_sessions(sessions);
  if (indices.column_count <= 2) return score_locations<2>(sessions, indices);
  if (indices.column_count <= 4) return score_locations<4>(sessions, indices);
  return score_locations<Eigen::Dynamic>(sessions, indices);
}

}  // namespace deltabold::glm
