#include "cli/inputs/labels.h"

#include <iconv.h>

#include <algorithm>
#include <charconv>
#include <string_view>

#include "client/failure.h"
#include "common/file.h"

namespace ethosu::cli {
namespace {

constexpr size_t kMaxLabelBytes = size_t{16} << 20;

// UTF-8, from that or from UTF-16 with its mark.
std::string Decode(std::span<const std::byte> file) {
  std::string text(reinterpret_cast<const char*>(file.data()), file.size());
  if (text.starts_with("\xef\xbb\xbf")) return text.substr(3);
  if (!text.starts_with("\xff\xfe") && !text.starts_with("\xfe\xff")) return text;

  std::string result(2 * text.size(), '\0');
  char* from = text.data();
  char* to = result.data();
  size_t from_left = text.size();
  size_t to_left = result.size();
  iconv_t converter = ::iconv_open("UTF-8", "UTF-16");
  if (converter != reinterpret_cast<iconv_t>(-1)) {
    ::iconv(converter, &from, &from_left, &to, &to_left);
    ::iconv_close(converter);
  }
  if (from_left > 0) Throw(InvalidArgument("cannot read the labels as UTF-16; save them as UTF-8"));
  result.resize(result.size() - to_left);
  return result;
}

// Without the space around it, and the quotes that a spreadsheet adds.
std::string_view Trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\x1a";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  text = text.substr(0, text.find_last_not_of(kSpace) + 1);
  const bool quoted = text.size() >= 2 && text.front() == '"' && text.back() == '"';
  return quoted ? text.substr(1, text.size() - 2) : text;
}

std::vector<std::string> SplitLines(std::string_view text) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    lines.emplace_back(Trim(line));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(text.size(), 1));
  }
  while (!lines.empty() && lines.back().empty()) lines.pop_back();
  return lines;
}

// Reads lines such as "0 cat", "1: dog" or "2,bird". Empty unless all are so, with different
// numbers from 0 or 1 on: in "30 km/h" the number belongs to the name.
ClassNames ParseNumbered(const std::vector<std::string>& lines) {
  ClassNames names;
  for (const std::string_view line : lines) {
    if (line.empty()) continue;
    size_t number = 0;
    const auto [end, error] = std::from_chars(line.data(), line.data() + line.size(), number);
    std::string_view rest = line.substr(end - line.data());
    if (error != std::errc() || rest.find_first_of(" \t:,;.)") != 0) return {};
    rest = Trim(rest);
    if (rest.find_first_of(":,;.)") == 0) rest = Trim(rest.substr(1));
    if (!names.emplace(number, rest).second) return {};
  }
  return !names.empty() && names.begin()->first <= 1 ? names : ClassNames();
}

ClassNames ByPlace(const std::vector<std::string>& lines, bool count_blanks) {
  ClassNames names;
  for (const std::string& line : lines) {
    if (count_blanks || !line.empty()) names.emplace_hint(names.end(), names.size(), line);
  }
  return names;
}

}  // namespace

Labels::Labels(std::span<const std::byte> file)
    : lines_(SplitLines(Decode(file))), names_(ParseNumbered(lines_)), numbered_(!names_.empty()) {
  if (!numbered_) names_ = ByPlace(lines_, false);
}

Labels Labels::FromFile(const std::string& path) {
  Labels labels(Check(ReadFile(path, kMaxLabelBytes)).span());
  if (labels.size() == 0) Throw(InvalidArgument("{} has no labels", path));
  return labels;
}

ClassNames Labels::For(size_t classes) const {
  if (!numbered_) {
    if (size() == classes) return names_;
    return lines_.size() == classes ? ByPlace(lines_, true) : ClassNames();
  }
  const size_t last = names_.rbegin()->first;
  if (last < classes) return names_;
  ClassNames from_zero;
  if (last == classes && size() == classes && !names_.contains(0)) {
    for (const auto& [number, name] : names_) from_zero.emplace(number - 1, name);
  }
  return from_zero;
}

}  // namespace ethosu::cli
