#pragma once

#include <string>

#include "cli/inputs/picture_decoder.h"
#include "cli/values.h"

namespace ethosu::cli {

// "png", "jpeg" or "bmp" by the end of the name, or else empty.
std::string PictureFormatOf(const std::string& path);

Bytes EncodePicture(const Picture& picture, const std::string& format);

}  // namespace ethosu::cli
