#include "cli/inputs/picture_decoder.h"

#include "client/failure.h"

#ifdef ETHOSU_CLI_PICTURES
#include <gdk-pixbuf/gdk-pixbuf.h>

#include <algorithm>
#include <memory>

namespace ethosu::cli {
namespace {

constexpr int64_t kMaxPixels = 200'000'000;

struct Unref {
  void operator()(void* object) const { g_object_unref(object); }
};
using Pixbuf = std::unique_ptr<GdkPixbuf, Unref>;

Pixbuf Own(GdkPixbuf* pixbuf) {
  if (pixbuf == nullptr) Throw(ResourceExhausted("there is no memory for the picture"));
  return Pixbuf(pixbuf);
}

// The loaders take a file that is cut off for a whole one, so we note which rows they deliver.
struct Progress {
  bool too_large = false;
  std::vector<bool> delivered;
};

// Runs once the header has been read. A size of zero stops the loader before it allocates.
void OnSize(GdkPixbufLoader* loader, int width, int height, Progress* progress) {
  progress->too_large = int64_t{width} * height > kMaxPixels;
  if (progress->too_large) return gdk_pixbuf_loader_set_size(loader, 0, 0);
  progress->delivered.resize(height);
}

void OnRows(GdkPixbufLoader*, int, int top, int, int height, Progress* progress) {
  const int end = std::min(top + height, static_cast<int>(progress->delivered.size()));
  for (int row = std::max(top, 0); row < end; ++row) progress->delivered[row] = true;
}

Pixbuf DecodeUpright(std::span<const std::byte> file) {
  Progress progress;
  g_autoptr(GError) error = nullptr;
  // Left to find the format itself, the loader would put off a small file until it is closed.
  const char* format = file[0] == std::byte{0xff}  ? "jpeg"
                       : file[0] == std::byte{'B'} ? "bmp"
                                                   : "png";
  const std::unique_ptr<GdkPixbufLoader, Unref> loader(
      gdk_pixbuf_loader_new_with_type(format, &error));
  if (!loader) Throw(Unsupported("cannot read the picture: {}", error->message));
  g_signal_connect(loader.get(), "size-prepared", G_CALLBACK(OnSize), &progress);
  g_signal_connect(loader.get(), "area-updated", G_CALLBACK(OnRows), &progress);
  const bool written = gdk_pixbuf_loader_write(
      loader.get(), reinterpret_cast<const guchar*>(file.data()), file.size(), &error);
  // Closing makes up the missing rows of a JPEG. A write that fails has closed the loader itself.
  const bool whole = std::ranges::count(progress.delivered, false) == 0;
  const bool decoded = written && gdk_pixbuf_loader_close(loader.get(), &error) && whole;
  if (progress.too_large) {
    Throw(ResourceExhausted("the picture has more than {} pixels", kMaxPixels));
  }
  GdkPixbuf* const stored = decoded ? gdk_pixbuf_loader_get_pixbuf(loader.get()) : nullptr;
  if (stored == nullptr) {
    Throw(InvalidArgument("cannot read the picture: {}", error ? error->message : "it is cut off"));
  }
  return Own(gdk_pixbuf_apply_embedded_orientation(stored));
}

}  // namespace

Picture DecodePicture(std::span<const std::byte> file, PictureSize size) {
  const Pixbuf upright = DecodeUpright(file);
  const Pixbuf fitted =
      Own(gdk_pixbuf_scale_simple(upright.get(), size.width, size.height, GDK_INTERP_BILINEAR));

  Picture picture{size,
                  {gdk_pixbuf_get_width(upright.get()), gdk_pixbuf_get_height(upright.get())}};
  const int channels = gdk_pixbuf_get_n_channels(fitted.get());
  const size_t stride = gdk_pixbuf_get_rowstride(fitted.get());
  for (int y = 0; y < size.height; ++y) {
    const guint8* pixel = gdk_pixbuf_read_pixels(fitted.get()) + y * stride;
    for (int x = 0; x < size.width; ++x, pixel += channels) {
      // gdk-pixbuf's own compositing darkens even opaque pixels.
      const int alpha = channels == 4 ? pixel[3] : 255;
      for (const int value : std::span(pixel, 3)) {
        picture.rgb.push_back(255 - ((255 - value) * alpha + 127) / 255);
      }
    }
  }
  return picture;
}

}  // namespace ethosu::cli
#else
namespace ethosu::cli {

Picture DecodePicture(std::span<const std::byte>, PictureSize) {
  Throw(Unsupported("this ethosu-cli was built without ETHOSU_CLI_PICTURES"));
}

}  // namespace ethosu::cli
#endif
