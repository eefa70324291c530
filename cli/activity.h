// What a daemon did between two readings of its usage.
#pragma once

#include <string>
#include <vector>

#include "cli/json.h"
#include "ethosu/capabilities.h"
#include "ethosu/usage.h"

namespace ethosu::cli {

class Activity {
 public:
  Activity(const Usage& before, const Usage& now, Capabilities daemon);

  std::vector<std::string> Lines(const std::string& server) const;
  Json ToJson() const;

 private:
  bool Shows(size_t processor) const;
  // Of a processor's whole capacity, from 0 to 1.
  double Share(Usage::Duration busy, size_t processor) const;
  double PerSecond(uint64_t count) const;
  const Usage::Client* ClientOf(const Usage::Network& network) const;

  std::vector<std::string> ProcessorLines() const;
  std::vector<std::string> UserLines() const;
  std::vector<std::string> NetworkLines() const;
  Json ToJson(const Usage::User& user) const;
  Json ToJson(const Usage::Network& network) const;

  Usage change_;  // The later reading, with its totals less the earlier one's.
  Usage::Duration span_;
  Capabilities daemon_;
};

}  // namespace ethosu::cli
