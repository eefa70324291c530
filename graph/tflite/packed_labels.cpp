// The metadata tools append a ZIP archive to the model. Its entries are never compressed, so that
// they can be used in place, and finding one takes no ZIP library.
#include "graph/tflite/packed_labels.h"

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace ethosu {
namespace {

constexpr size_t kMaxLabelBytes = size_t{1} << 20;

// The sizes of the records' fixed parts.
constexpr size_t kEndRecord = 22;
constexpr size_t kDirectoryRecord = 46;
constexpr size_t kEntryRecord = 30;

// Empty unless all of it is inside.
std::string_view Part(std::string_view bytes, uint64_t offset, uint64_t size) {
  return offset <= bytes.size() && size <= bytes.size() - offset ? bytes.substr(offset, size) : "";
}

uint64_t Number(std::string_view record, size_t offset, size_t size) {
  uint64_t number = 0;
  for (size_t i = size; i-- > 0;) number = number << 8 | static_cast<uint8_t>(record[offset + i]);
  return number;
}

std::string_view Contents(std::string_view archive, std::string_view listing) {
  const uint64_t offset = Number(listing, 42, 4);
  const std::string_view entry = Part(archive, offset, kEntryRecord);
  const bool compressed = Number(listing, 10, 2) != 0;
  if (compressed || !entry.starts_with("PK\3\4")) return "";
  return Part(archive, offset + kEntryRecord + Number(entry, 26, 2) + Number(entry, 28, 2),
              Number(listing, 20, 4));
}

std::string_view FindLabels(std::string_view archive, std::string_view directory) {
  for (uint64_t offset = 0;;) {
    const std::string_view listing = Part(directory, offset, kDirectoryRecord);
    if (!listing.starts_with("PK\1\2")) return "";
    const std::string_view name =
        Part(directory, offset + kDirectoryRecord, Number(listing, 28, 2));
    if (name.ends_with(".txt") && name.find("label") != std::string_view::npos) {
      return Contents(archive, listing);
    }
    offset += kDirectoryRecord + name.size() + Number(listing, 30, 2) + Number(listing, 32, 2);
  }
}

}  // namespace

std::span<const std::byte> PackedLabels(std::span<const std::byte> file) {
  const std::string_view bytes(reinterpret_cast<const char*>(file.data()), file.size());
  // Only a comment follows the end record.
  const size_t tail = bytes.size() - std::min(bytes.size(), kEndRecord + UINT16_MAX);
  const size_t in_tail = bytes.substr(tail).rfind("PK\5\6");
  if (in_tail == std::string_view::npos) return {};
  const size_t end_offset = tail + in_tail;
  const std::string_view end = Part(bytes, end_offset, kEndRecord);
  if (end.empty()) return {};

  // Offsets count from the start of the model or of the archive, as the writer chose.
  const uint64_t directory_size = Number(end, 12, 4);
  const uint64_t counted = Number(end, 16, 4) + directory_size;
  if (counted > end_offset) return {};
  const std::string_view labels =
      FindLabels(bytes.substr(end_offset - counted),
                 bytes.substr(end_offset - directory_size, directory_size));
  return std::as_bytes(std::span(labels.size() <= kMaxLabelBytes ? labels : ""));
}

}  // namespace ethosu
