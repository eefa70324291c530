// The daemon's log. Each entry stays one line of plain text, whatever clients put in it.
#pragma once

#include <fmt/core.h>

#include <array>
#include <cstdint>
#include <string_view>

namespace ethosu::daemon {

enum class LogLevel : uint8_t { kTrace, kDebug, kInfo, kWarning, kError };
inline constexpr std::array<std::string_view, 5> kLogLevelNames = {"trace", "debug", "info",
                                                                   "warning", "error"};

// Sends entries of `level` and above to standard error.
void StartLog(LogLevel level);
void SetLogLevel(LogLevel level);
LogLevel CurrentLogLevel();
bool Logs(LogLevel level);
void LogLine(LogLevel level, std::string_view line);

template <class... Args>
void Log(LogLevel level, fmt::format_string<Args...> format, Args&&... arguments) {
  if (Logs(level)) LogLine(level, fmt::vformat(format, fmt::make_format_args(arguments...)));
}

}  // namespace ethosu::daemon
