#include "daemon/log.h"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/stat.h>
#include <syslog.h>
#include <unistd.h>

#include <cstdlib>

#include "common/text.h"

namespace ethosu::daemon {
namespace {

spdlog::level::level_enum ToSpdlog(LogLevel level) {
  static_assert(static_cast<int>(LogLevel::kError) == spdlog::level::err);
  return static_cast<spdlog::level::level_enum>(level);
}

// The variable is inherited by programs whose standard error goes elsewhere.
bool WritesToJournal() {
  static const bool kJournal = [] {
    const char* const stream = std::getenv("JOURNAL_STREAM");
    struct stat file {};
    return stream && fstat(STDERR_FILENO, &file) == 0 &&
           fmt::format("{}:{}", file.st_dev, file.st_ino) == stream;
  }();
  return kJournal;
}

// The journal adds the time, and reads the level from this.
std::string JournalPrefix(LogLevel level) {
  constexpr std::array kPriorities = {LOG_DEBUG, LOG_DEBUG, LOG_INFO, LOG_WARNING, LOG_ERR};
  return WritesToJournal() ? fmt::format("<{}>", kPriorities[static_cast<size_t>(level)]) : "";
}

}  // namespace

void StartLog(LogLevel level) {
  spdlog::set_default_logger(std::make_shared<spdlog::logger>(
      "ethosud", std::make_shared<spdlog::sinks::stderr_sink_mt>()));
  spdlog::set_pattern(WritesToJournal() ? "%v" : "%Y-%m-%d %H:%M:%S.%e %l: %v");
  SetLogLevel(level);
}

void SetLogLevel(LogLevel level) { spdlog::set_level(ToSpdlog(level)); }

LogLevel CurrentLogLevel() { return static_cast<LogLevel>(spdlog::get_level()); }

bool Logs(LogLevel level) { return spdlog::default_logger_raw()->should_log(ToSpdlog(level)); }

void LogLine(LogLevel level, std::string_view line) {
  constexpr size_t kLongest = 2000;
  const std::string text = JournalPrefix(level) + Printable(line.substr(0, kLongest));
  spdlog::default_logger_raw()->log(ToSpdlog(level), spdlog::string_view_t(text));
}

}  // namespace ethosu::daemon
