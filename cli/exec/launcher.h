// Runs a program under a supervisor, so that whoever started us can take us for the program.
//
//   this process ─▶ the supervisor ─▶ the program ─▶ its children
//
// The supervisor must be an ancestor of every process whose memory it reads, and must stay until
// the last of them has ended. This process ends with the program, and in the same way.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace ethosu::cli {

// As env and timeout have them.
inline constexpr int kOwnFailureStatus = 125;
inline constexpr int kCannotExecuteStatus = 126;
inline constexpr int kNotFoundStatus = 127;

// `prepare` runs in the supervisor, on the thread that then starts the program, and may throw.
// This process must have no other threads. Returns the exit status, or dies by the program's
// signal.
int Launch(const std::vector<std::string>& command, const std::function<void()>& prepare);

}  // namespace ethosu::cli
