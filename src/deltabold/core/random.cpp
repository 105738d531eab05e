#include "deltabold/core/random.hpp"

#include <xxhash.h>

#include <boost/random/gamma_distribution.hpp>
#include <boost/random/normal_distribution.hpp>

namespace deltabold {

Random::Random(std::uint64_t seed, std::string_view name, std::uint64_t index)
    : engine_(XXH64(&index, sizeof index, XXH64(name.data(), name.size(), seed))) {}

double Random::draw_normal(double mean, double sd) {
  return mean + sd * boost::random::normal_distribution<double>()(engine_);
}

double Random::draw_gamma(double shape, double scale) {
  return boost::random::gamma_distribution<double>(shape, scale)(engine_);
}

void Random::fill_normal(std::span<float> values) {
  boost::random::normal_distribution<float> distribution;
  for (float& value : values) value = distribution(engine_);
}

}  // namespace deltabold
