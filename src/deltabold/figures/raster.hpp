#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "deltabold/figures/colour.hpp"

namespace deltabold::figures {

/// A picture of up to 256 colours.
struct Raster {
  int width = 0;
  int height = 0;
  std::vector<Colour> palette;
  /// Indices into the palette, row by row from the top left.
  std::vector<std::uint8_t> pixels;

  std::string encode_png() const;
};

std::string encode_base64(std::string_view bytes);

}  // namespace deltabold::figures
