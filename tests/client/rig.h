// Models and checks for the client library's tests.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "common/shared_bytes.h"
#include "ethosu/client.h"
#include "tests/client/daemon_process.h"
#include "tests/support/catch.h"

namespace ethosu::testing {

class ModelBuilder;

using namespace std::chrono_literals;
using Floats = std::vector<float>;

// Outputs a + b and a − b.
SharedBytes SumAndDifference(int size);
// Outputs its input plus twice its last output.
SharedBytes Recurrence();
// Loops for as long as its input is true, so that no test depends on how long something takes.
SharedBytes Loop();
// Ends a model with that loop, its input and its output.
void AddLoop(ModelBuilder& model);
inline constexpr std::array<bool, 1> kForever = {true};
inline constexpr std::array<bool, 1> kAtOnce = {false};

Floats Values(const Inference& inference, size_t output = 0);
Floats Values(const Buffer& buffer);
void Fill(const Buffer& buffer, const Floats& values);
inline float* FloatsIn(const Buffer& buffer) {
  return reinterpret_cast<float*>(buffer.data().data());
}

void CheckThrows(const std::function<void()>& action, ErrorCode code, std::string_view text);
bool Readable(int fd, int timeout_ms);
// Waits for what the daemon does in the background. ctest ends a test where it never happens.
void WaitUntil(const std::function<bool()>& condition);

// Each test case runs once for each transport.
struct Session {
  DaemonProcess daemon;
  DeviceOptions options{daemon.address(), GENERATE(Transport::kGrpc, Transport::kSharedMemory)};
  Device device{options};
};

struct SharedSession {
  DaemonProcess daemon;
  Device device{{daemon.address()}};
};

}  // namespace ethosu::testing
