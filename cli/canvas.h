#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "cli/inputs/picture_decoder.h"

namespace ethosu::cli {

using Colour = std::array<uint8_t, 3>;

// Paints on a picture. What falls outside it is left out.
class Canvas {
 public:
  explicit Canvas(Picture& picture) : picture_(picture) {}

  PictureSize size() const { return picture_.size; }
  // The width of a line, which grows with the picture.
  int stroke() const;
  int caption_height() const;

  // Mixes the pixel with `colour`, half and half.
  void Tint(int x, int y, Colour colour);
  void Fill(int left, int top, int width, int height, Colour colour);
  // Black capitals on `colour`, moved left if they would not fit. Has A to Z, digits and ".-%".
  void Caption(int left, int top, std::string_view text, Colour colour);

 private:
  uint8_t* Pixel(int x, int y);
  void Glyph(int left, int top, char letter);

  Picture& picture_;
};

}  // namespace ethosu::cli
