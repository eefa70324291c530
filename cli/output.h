// All that the commands print goes through here, which escapes what could steer a terminal.
#pragma once

#include <fmt/core.h>

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cli/json.h"
#include "ethosu/error.h"

namespace ethosu::cli {

void PrintText(std::string_view line);
void PrintJson(const Json& value);

template <class... Args>
void PrintLine(fmt::format_string<Args...> format, Args&&... arguments) {
  PrintText(fmt::format(format, std::forward<Args>(arguments)...));
}

using Table = std::vector<std::vector<std::string>>;
// Lines with the columns lined up. `alignment` has '<' or '>' for each of the first columns.
std::vector<std::string> FormatTable(const Table& rows, std::string_view alignment = "");
// Indented.
void PrintTable(const Table& rows);

// A line on standard error, which is a terminal. It stays until anything else is printed.
void ShowStatus(std::string_view line);

// Throws if the output could not be written.
void Flush();

// A line on standard error.
void Complain(std::string_view message);
// On standard error, and with `json` as an object on standard output too.
void ReportFailure(const Error& error, bool json);
Json ToJson(const Error& error);

// Calls `action`, and names `subject` in what it throws.
template <class Action>
auto About(std::string_view subject, Action action) {
  try {
    return action();
  } catch (const Error& error) {
    throw Error(error.code(), fmt::format("{}: {}", subject, error.what()));
  }
}

// As "0:03:07" or "12 day(s) 0:03:07".
std::string FormatDuration(std::chrono::seconds time);
// As "13.0 KiB".
std::string FormatBytes(uint64_t bytes);
std::string Join(const std::vector<std::string>& words, std::string_view separator = ", ");

}  // namespace ethosu::cli
