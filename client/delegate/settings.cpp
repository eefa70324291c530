#include "client/delegate/settings.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <utility>

namespace ethosu::delegate {
namespace {

using std::chrono::nanoseconds;

// Takes the number off the front of `text`.
template <class Number>
bool TakeNumber(std::string_view& text, Number& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(end - text.data());
  return error == std::errc();
}

Status Read(std::string_view text, bool& flag) {
  flag = text == "true" || text == "True" || text == "1";
  if (flag || text == "false" || text == "False" || text == "0") return {};
  return InvalidArgument("it takes true or false");
}

Status Read(std::string_view text, uint32_t& event) {
  if (TakeNumber(text, event) && text.empty()) return {};
  return InvalidArgument("it takes an event's number");
}

// As in NXP's delegate, a bare number is nanoseconds and a negative one is no limit.
Status Read(std::string_view text, nanoseconds& time) {
  constexpr std::pair<std::string_view, int64_t> kUnits[] = {
      {"", 1}, {"ns", 1}, {"us", 1'000}, {"ms", 1'000'000}, {"s", 1'000'000'000}};
  int64_t count = 0;
  const bool has_number = TakeNumber(text, count);
  for (const auto& [unit, length] : kUnits) {
    if (!has_number || text != unit) continue;
    const bool endless = count < 0 || count > INT64_MAX / length;
    time = endless ? nanoseconds::max() : nanoseconds(count * length);
    return {};
  }
  return InvalidArgument("it takes a whole number of nanoseconds, or a time such as 500us or 30ms");
}

Status Read(std::string_view text, Priority& priority) {
  for (const Priority named :
       {Priority::kLow, Priority::kNormal, Priority::kHigh, Priority::kUrgent}) {
    priority = named;
    if (name_of(named) == text) return {};
  }
  return InvalidArgument("it takes low, normal, high or urgent");
}

Status Set(std::string_view key, std::string_view value, Settings& settings) {
  constexpr std::array kWithoutEffect = {"device_name", "cache_file_path", "profiling_buffer_size"};
  constexpr std::array kEvents = {"pmu_event0", "pmu_event1", "pmu_event2", "pmu_event3"};
  InferenceOptions& inference = settings.inference;
  if (std::ranges::count(kWithoutEffect, key) > 0) return {};
  if (const auto* slot = std::ranges::find(kEvents, key); slot != kEvents.end()) {
    inference.pmu_events.resize(kEvents.size());
    return Read(value, inference.pmu_events[slot - kEvents.begin()]);
  }
  if (key == "timeout") return Read(value, settings.timeout);
  if (key == "enable_cycle_counter") return Read(value, inference.count_cycles);
  if (key == "enable_profiling") return Read(value, inference.profile);
  if (key == "priority") return Read(value, inference.priority);
  if (key == "deadline") return Read(value, inference.deadline.emplace());
  if (key == "server") {
    settings.device.server = value;
    return {};
  }
  return InvalidArgument(
      "there is no such option, only server, priority, deadline, timeout, enable_cycle_counter, "
      "pmu_event0 to pmu_event3, enable_profiling, profiling_buffer_size, device_name and "
      "cache_file_path");
}

}  // namespace

Result<Settings> ReadSettings(const char* const* keys, const char* const* values, size_t count) {
  Settings settings;
  InferenceOptions& inference = settings.inference;
  // For a program that passes no options.
  if (const char* priority = std::getenv("ETHOSU_PRIORITY"); priority && *priority != '\0') {
    ETHOSU_TRY(Read(priority, inference.priority).In(fmt::format("ETHOSU_PRIORITY={}", priority)));
  }
  for (size_t i = 0; i < count; ++i) {
    ETHOSU_TRY(Set(keys[i], values[i], settings).In(fmt::format("{}={}", keys[i], values[i])));
  }
  std::erase(inference.pmu_events, 0);
  inference.count_cycles |= inference.profile;
  if (inference.deadline == nanoseconds::max()) inference.deadline.reset();
  return settings;
}

}  // namespace ethosu::delegate
