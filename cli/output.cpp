#include "cli/output.h"

#include <fmt/ranges.h>
#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "client/failure.h"
#include "common/text.h"

namespace ethosu::cli {

namespace {

size_t status_width = 0;

// Near enough for lining up: one column for each UTF-8 character.
size_t Width(std::string_view text) {
  return std::ranges::count_if(text, [](char c) { return (c & 0xc0) != 0x80; });
}

void Put(const std::string& line) {
  ShowStatus("");
  std::puts(line.c_str());
}

}  // namespace

void PrintText(std::string_view line) { Put(Printable(line)); }

void PrintJson(const Json& value) { Put(value.Dump()); }

std::vector<std::string> FormatTable(const Table& rows, std::string_view alignment) {
  // One long name would otherwise push every row off the screen.
  constexpr size_t kWidest = 60;
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) {
      const bool last = i + 1 == row.size() && i >= alignment.size();
      if (!last) widths[i] = std::clamp(Width(Printable(row[i])), widths[i], kWidest);
    }
  }
  std::vector<std::string> lines;
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string cell = Printable(row[i]);
      const std::string gap(widths[i] - std::min(widths[i], Width(cell)), ' ');
      line += (i < alignment.size() && alignment[i] == '>' ? gap + cell : cell + gap) + "  ";
    }
    lines.push_back(line.substr(0, line.find_last_not_of(' ') + 1));
  }
  return lines;
}

void PrintTable(const Table& rows) {
  for (const std::string& line : FormatTable(rows)) PrintText("  " + line);
}

void ShowStatus(std::string_view line) {
  if (line.empty() && status_width == 0) return;
  // The cursor stays at the start, so that a pipe's reader on the same terminal writes over it.
  std::fputs(fmt::format("{:{}}\r", line, std::max<size_t>(status_width, 1)).c_str(), stderr);
  status_width = line.size();
}

void Flush() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout)) Throw(ErrnoStatus(errno, "standard output"));
}

void Complain(std::string_view message) {
  std::fflush(stdout);
  ShowStatus("");
  std::fprintf(stderr, "ethosu-cli: %s\n", Printable(message).c_str());
}

void ReportFailure(const Error& error, bool json) {
  if (json) PrintJson(Json::Object({{"error", ToJson(error)}}));
  Complain(fmt::format("{} [{}]", error.what(), name_of(error.code())));
}

Json ToJson(const Error& error) {
  return Json::Object({{"code", name_of(error.code())}, {"message", error.what()}});
}

std::string FormatDuration(std::chrono::seconds time) {
  const int64_t seconds = time.count();
  const int64_t days = seconds / 86400;
  return fmt::format("{}{}:{:02}:{:02}", days > 0 ? fmt::format("{} day(s) ", days) : "",
                     seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
}

std::string FormatBytes(uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} bytes", bytes);
  constexpr std::string_view kUnits = "KMGTPE";
  size_t unit = 0;
  double size = static_cast<double>(bytes) / 1024;
  for (; size >= 1024; size /= 1024) ++unit;
  return fmt::format("{:.1f} {}iB", size, kUnits[unit]);
}

std::string Join(const std::vector<std::string>& words, std::string_view separator) {
  return fmt::to_string(fmt::join(words, separator));
}

}  // namespace ethosu::cli
