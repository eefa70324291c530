#include "cli/inputs/picture_encoder.h"

#include <algorithm>
#include <cctype>

#include "client/failure.h"

#ifdef ETHOSU_CLI_PICTURES
#include <gdk-pixbuf/gdk-pixbuf.h>
#endif

namespace ethosu::cli {

std::string PictureFormatOf(const std::string& path) {
  std::string ending = path.substr(std::min(path.rfind('.'), path.size()));
  std::ranges::transform(ending, ending.begin(), [](unsigned char c) { return std::tolower(c); });
  if (ending == ".jpg") return "jpeg";
  return ending == ".jpeg" || ending == ".png" || ending == ".bmp" ? ending.substr(1) : "";
}

#ifdef ETHOSU_CLI_PICTURES
Bytes EncodePicture(const Picture& picture, const std::string& format) {
  const auto [width, height] = picture.size;
  g_autoptr(GdkPixbuf) pixbuf = gdk_pixbuf_new_from_data(
      picture.rgb.data(), GDK_COLORSPACE_RGB, FALSE, 8, width, height, 3 * width, nullptr, nullptr);
  g_autofree gchar* encoded = nullptr;
  gsize size = 0;
  g_autoptr(GError) error = nullptr;
  if (!gdk_pixbuf_save_to_buffer(pixbuf, &encoded, &size, format.c_str(), &error, nullptr)) {
    Throw(Internal("cannot write the picture: {}", error->message));
  }
  const auto bytes = std::as_bytes(std::span(encoded, size));
  return {bytes.begin(), bytes.end()};
}
#else
Bytes EncodePicture(const Picture&, const std::string&) {
  Throw(Unsupported("this ethosu-cli was built without ETHOSU_CLI_PICTURES"));
}
#endif

}  // namespace ethosu::cli
