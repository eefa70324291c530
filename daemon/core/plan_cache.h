#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "daemon/core/accounts.h"
#include "runtime/plan.h"

namespace ethosu::daemon {

// Shares models by hash and plans by their options, for as long as anyone uses them. Thread-safe.
//
// Each account that holds one is charged its whole size, once. So what fits a quota never depends
// on other users, and tells nothing about them. An account must load one at a time.
class PlanCache {
 public:
  // The results keep `account` charged. `file_charge` covers the file until then.
  Result<std::shared_ptr<const Model>> Read(Account& account, const SharedBytes& file,
                                            Reservation file_charge);
  Result<std::shared_ptr<const Plan>> Compile(Account& account, std::shared_ptr<const Model> model,
                                              const PlanOptions& options);

 private:
  struct Built {
    std::shared_ptr<const void> value;
    size_t bytes = 0;
    size_t device_bytes = 0;  // The part of those that is the NPU's.
  };
  struct Entry {
    std::weak_ptr<const void> value;
    size_t bytes = 0;
    size_t device_bytes = 0;
    std::map<const Account*, std::weak_ptr<const void>> holders;
  };

  Result<Built> Build(const Account& account, const std::string& hash, PlanOptions options);
  std::shared_ptr<const void> Find(const std::string& key);
  Result<std::shared_ptr<const void>> Hold(Account& account, const std::string& key,
                                           const Built& fresh);

  std::mutex mutex_;
  std::map<std::string, Entry> entries_;
};

}  // namespace ethosu::daemon
