#pragma once

#include <png.h>

#include <boost/archive/iterators/binary_from_base64.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <string>
#include <string_view>
#include <vector>

// Reads figures and pages back, with none of the code that wrote them.
namespace deltabold::test {

/// Each stretch from an `open` to the next `close`, without the two.
inline std::vector<std::string> extract_delimited(std::string_view text, std::string_view open,
                                                  std::string_view close) {
  std::vector<std::string> parts;
  for (std::size_t at = text.find(open); at != std::string_view::npos; at = text.find(open, at)) {
    at += open.size();
    parts.emplace_back(text.substr(at, text.find(close, at) - at));
  }
  return parts;
}

inline double read_attribute(const std::string& tag, const std::string& name) {
  return std::stod(extract_delimited(tag, " " + name + "=\"", "\"").at(0));
}

/// The tags of the labels that read just so.
inline std::vector<std::string> find_labels(const std::string& svg, const std::string& text) {
  std::vector<std::string> actual = extract_delimited(svg, "<text", "</text>");
  std::erase_if(actual, [&](const std::string& tag) { return !tag.ends_with(">" + text); });
  return actual;
}

struct PixelRegion {
  int pixels = 0;
  /// Its centre, in the figure's units.
  double x = 0;
  double y = 0;
};

/// The warm, or else the cool, pixels of an image element.
inline PixelRegion find_pixel_region(const std::string& tag, bool warm = true) {
  namespace iterators = boost::archive::iterators;
  using Decoder = iterators::transform_width<iterators::binary_from_base64<const char*>, 8, 6>;
  const std::string encoded = extract_delimited(tag, "base64,", "\"").at(0);
  const std::string bytes(Decoder(encoded.data()), Decoder(encoded.data() + encoded.size()));
  png_image image{.version = PNG_IMAGE_VERSION};
  png_image_begin_read_from_memory(&image, bytes.data(), bytes.size());
  image.format = PNG_FORMAT_RGB;
  std::vector<unsigned char> rgb(PNG_IMAGE_SIZE(image));
  png_image_finish_read(&image, nullptr, rgb.data(), 0, nullptr);
  PixelRegion region;
  for (std::size_t pixel = 0; pixel < rgb.size() / 3; ++pixel) {
    if ((rgb[3 * pixel] - rgb[3 * pixel + 2]) * (warm ? 1 : -1) < 50) continue;
    const std::size_t row = pixel / image.width;
    region = {region.pixels + 1, region.x + double(pixel % image.width) + 0.5, region.y + double(row) + 0.5};
  }
  return {region.pixels,
          read_attribute(tag, "x") + read_attribute(tag, "width") * region.x / region.pixels / image.width,
          read_attribute(tag, "y") + read_attribute(tag, "height") * region.y / region.pixels / image.height};
}

/// For a panel's side, back and top views in turn, the letter that the warm pixels are nearest to.
inline std::string find_nearest_sides(const std::string& panel) {
  std::vector<std::string> views = extract_delimited(panel, "<image", "/>");
  std::erase_if(views,
                [](const std::string& tag) { return read_attribute(tag, "width") < 20; });  // colour bars
  std::string sides;
  for (std::size_t view = 0; view < 3; ++view) {
    const PixelRegion region = find_pixel_region(views.at(view));
    const auto compute_distance = [&](const char* letter) {
      return std::abs(read_attribute(find_labels(panel, letter).at(view / 2), "x") - region.x);
    };
    const char* one = view == 0 ? "P" : "L";
    const char* other = view == 0 ? "A" : "R";
    sides += region.pixels == 0 ? "-" : compute_distance(one) < compute_distance(other) ? one : other;
  }
  return sides;
}

}  // namespace deltabold::test
