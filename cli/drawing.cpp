#include "cli/drawing.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "cli/canvas.h"
#include "cli/inputs/picture_encoder.h"
#include "client/failure.h"
#include "common/file.h"

namespace ethosu::cli {
namespace {

namespace fs = std::filesystem;

// Light enough for black letters, and far apart.
constexpr Colour kColours[] = {{255, 90, 90},   {90, 230, 90},   {255, 220, 60}, {90, 170, 255},
                               {255, 130, 255}, {70, 235, 225},  {255, 160, 60}, {190, 150, 255},
                               {200, 255, 120}, {255, 190, 190}, {170, 220, 255}};

Colour ColourOf(size_t index) { return kColours[index % std::size(kColours)]; }

// The canvas has only ASCII's letters, so other names go by their number.
std::string Title(const Answer::Class& what) {
  const auto ascii = [](unsigned char c) { return c < 0x80; };
  const bool named = !what.label.empty() && std::ranges::all_of(what.label, ascii);
  return named ? what.label : fmt::format("class {}", what.index);
}

std::string Scored(const Answer::Class& what) {
  return fmt::format("{} {:.2f}", Title(what), what.score);
}

void DrawBoxes(Canvas& canvas, const std::vector<Answer::Box>& boxes) {
  const int line = canvas.stroke();
  for (const Answer::Box& box : boxes) {
    const Colour colour = ColourOf(box.what.index);
    const auto left = static_cast<int>(box.left), top = static_cast<int>(box.top);
    const auto right = static_cast<int>(box.right), bottom = static_cast<int>(box.bottom);
    for (const int y : {top, bottom - line}) canvas.Fill(left, y, right - left, line, colour);
    for (const int x : {left, right - line}) canvas.Fill(x, top, line, bottom - top, colour);
  }
  // The best come first, and go on top.
  for (size_t i = boxes.size(); i-- > 0;) {
    const Answer::Box& box = boxes[i];
    const int top = std::max(static_cast<int>(box.top) - canvas.caption_height(), 0);
    canvas.Caption(static_cast<int>(box.left), top, Scored(box.what), ColourOf(box.what.index));
  }
}

// Class 0 is the background, and stays as it is.
void DrawMask(Canvas& canvas, const Mask& mask, const std::vector<Answer::Class>& shares) {
  const PictureSize size = canvas.size();
  const auto nearest = [](int64_t place, int64_t from, int64_t to) {
    return (2 * place + 1) * to / (2 * from);
  };
  for (int y = 0; y < size.height; ++y) {
    const int64_t row = nearest(y, size.height, mask.size.height) * mask.size.width;
    for (int x = 0; x < size.width; ++x) {
      const size_t index = mask.classes[row + nearest(x, size.width, mask.size.width)];
      if (index != 0) canvas.Tint(x, y, ColourOf(index));
    }
  }
  int top = 0;
  for (const Answer::Class& what : shares) {
    if (what.index == 0) continue;
    canvas.Caption(0, top, Title(what), ColourOf(what.index));
    top += canvas.caption_height();
  }
}

void Draw(Canvas canvas, const Answer& answer) {
  if (answer.boxes) return DrawBoxes(canvas, *answer.boxes);
  if (answer.mask) return DrawMask(canvas, *answer.mask, answer.mask_shares);
  for (const Answer::Output& output : answer.outputs) {
    if (output.classes.empty()) continue;
    const Answer::Class& best = output.classes.front();
    return canvas.Caption(0, 0, Scored(best), ColourOf(best.index));
  }
  Throw(InvalidArgument("--draw shows boxes, a mask or a class, and the model gives none of them"));
}

fs::path Resolved(const std::string& path) {
  std::error_code ignored;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path), ignored);
  return resolved.empty() ? fs::path(path) : resolved;
}

}  // namespace

Drawings::Drawings(std::string target, const std::vector<std::string>& inputs)
    : target_(std::move(target)) {
  const bool one_file = !PictureFormatOf(target_).empty();
  if (one_file && inputs.size() > 1) {
    Throw(InvalidArgument("--draw takes a folder for several pictures, not {}", target_));
  }
  std::set<fs::path> taken;
  for (const std::string& input : inputs) taken.insert(Resolved(input));
  for (const std::string& input : std::set(inputs.begin(), inputs.end())) {
    if (taken.insert(Resolved(PathFor(input))).second) continue;
    Throw(InvalidArgument("the drawing of {} would overwrite {}", input, PathFor(input)));
  }
  std::error_code error;
  if (!one_file) fs::create_directories(target_, error);
  if (error) Throw(ErrnoStatus(error.value(), target_));
}

std::string Drawings::PathFor(const std::string& input) const {
  if (!PictureFormatOf(target_).empty()) return target_;
  fs::path path = fs::path(target_) / fs::path(input).filename();
  if (PictureFormatOf(path).empty()) path += ".png";
  return path;
}

void Drawings::Write(const std::string& input, std::span<const std::byte> file,
                     const Answer& answer) const {
  if (answer.picture.width == 0) Throw(InvalidArgument("--draw needs a picture as the input"));
  Picture picture = DecodePicture(file, answer.picture);
  Draw(Canvas(picture), answer);
  const std::string path = PathFor(input);
  Check(WriteFile(path, EncodePicture(picture, PictureFormatOf(path))));
}

}  // namespace ethosu::cli
