#include "deltabold/figures/colour.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace deltabold::figures {

std::string Colour::to_hex() const { return fmt::format("#{:02x}{:02x}{:02x}", red, green, blue); }

Colour get_category_colour(std::size_t index) {
  static constexpr std::array<Colour, 7> palette{
      {{0, 114, 178}, {213, 94, 0}, {0, 158, 115}, {204, 121, 167}, {230, 159, 0}, {86, 180, 233}, grey}};
  return palette[index % palette.size()];
}

Colour Ramp::interpolate_colour(double fraction) const {
  const double position = std::clamp(fraction, 0.0, 1.0) * double(stops.size() - 1);
  const std::size_t below = std::min(std::size_t(position), stops.size() - 2);
  const auto mix_channel = [&](std::uint8_t Colour::*channel) {
    return std::uint8_t(
        std::lround(std::lerp(stops[below].*channel, stops[below + 1].*channel, position - double(below))));
  };
  return {mix_channel(&Colour::red), mix_channel(&Colour::green), mix_channel(&Colour::blue)};
}

std::vector<Colour> Ramp::sample_levels(std::size_t count) const {
  std::vector<Colour> colours(count);
  for (std::size_t i = 0; i < count; ++i) colours[i] = interpolate_colour(double(i) / double(count - 1));
  return colours;
}

Ramp make_warm_ramp() { return {{{190, 30, 25}, {245, 120, 10}, {255, 225, 60}}}; }
Ramp make_cool_ramp() { return {{{35, 70, 190}, {25, 150, 230}, {130, 235, 245}}}; }
Ramp make_diverging_ramp() {
  return {{{33, 102, 172}, {146, 197, 222}, {247, 247, 247}, {244, 165, 130}, {178, 24, 43}}};
}
Ramp make_sequential_ramp() {
  return {{{68, 1, 84}, {59, 82, 139}, {33, 145, 140}, {94, 201, 98}, {253, 231, 37}}};
}

}  // namespace deltabold::figures
