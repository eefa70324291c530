#include "cli/screen.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <string_view>

#include "common/text.h"

namespace ethosu::cli {
namespace {

// The second page, with no cursor and no wrapping of long lines; and back.
constexpr std::string_view kEnter = "\033[?1049h\033[?25l\033[?7l";
constexpr std::string_view kLeave = "\033[?7h\033[?25h\033[?1049l";
constexpr std::string_view kHome = "\033[H";
constexpr std::string_view kClearLine = "\033[2K";
constexpr std::string_view kClearBelow = "\033[J";
constexpr int kFatalSignals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

termios saved_settings;

void Send(std::string_view text) {
  for (ssize_t sent = 0; !text.empty() && sent >= 0;
       text.remove_prefix(std::max<ssize_t>(sent, 0))) {
    sent = ::write(STDOUT_FILENO, text.data(), text.size());
  }
}

void Restore() {
  Send(kLeave);
  ::tcsetattr(STDIN_FILENO, TCSAFLUSH, &saved_settings);
}

void RestoreAndEnd(int signal) {
  Restore();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

bool Screen::Available() {
  const char* const kind = std::getenv("TERM");
  return ::isatty(STDIN_FILENO) != 0 && ::isatty(STDOUT_FILENO) != 0 && kind != nullptr &&
         kind != std::string_view("dumb");
}

Screen::Screen() {
  ::tcgetattr(STDIN_FILENO, &saved_settings);
  for (const int signal : kFatalSignals) std::signal(signal, RestoreAndEnd);
  // Only so that it interrupts Wait.
  std::signal(SIGWINCH, [](int) {});
  termios settings = saved_settings;
  settings.c_lflag &= ~(ICANON | ECHO);
  // Ctrl-Z would leave the shell with our settings.
  settings.c_cc[VSUSP] = _POSIX_VDISABLE;
  ::tcsetattr(STDIN_FILENO, TCSANOW, &settings);
  Send(kEnter);
}

Screen::~Screen() {
  Restore();
  for (const int signal : kFatalSignals) std::signal(signal, SIG_DFL);
}

void Screen::Show(const std::vector<std::string>& lines) const {
  winsize size{};
  ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
  // A serial console does not tell its size.
  const size_t rows = size.ws_row > 0 ? size.ws_row : 24;
  std::string frame(kHome);
  for (size_t i = 0; i < std::min(lines.size(), rows); ++i) {
    const bool cut = i + 1 == rows && lines.size() > rows;
    frame +=
        fmt::format("{}{}{}", i == 0 ? "" : "\r\n", kClearLine,
                    cut ? fmt::format("({} more lines)", lines.size() - i) : Printable(lines[i]));
  }
  if (lines.size() < rows) frame += fmt::format("\r\n{}", kClearBelow);
  Send(frame);
}

bool Screen::Wait(std::chrono::milliseconds time) const {
  pollfd keys{STDIN_FILENO, POLLIN};
  if (::poll(&keys, 1, static_cast<int>(time.count())) <= 0) return true;
  char typed[64];
  const ssize_t count = ::read(STDIN_FILENO, typed, sizeof typed);
  return count > 0 && std::string_view(typed, count).find_first_of("qQ") == std::string_view::npos;
}

}  // namespace ethosu::cli
