#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "daemon/core/capture.h"
#include "daemon/core/loader.h"

namespace ethosu::daemon {

// Makes the networks that clients use, which are counted and can be captured. Thread-safe, but an
// account must make one at a time. All of it is slow.
class NetworkMaker {
 public:
  explicit NetworkMaker(Loader& loader) : loader_(loader) {}

  const Ledger& ledger() const { return ledger_; }
  Captures& captures() { return captures_; }

  // `charge` covers the file until the network does. This fills in the origin's `file`.
  Result<std::shared_ptr<Network>> Make(Account& account, const SharedBytes& file,
                                        Reservation charge, Origin origin);
  // One that takes the place of `old`, and goes on with its counts.
  Result<std::shared_ptr<Network>> Remake(const Network& old, const SharedBytes& file);
  // One with state of its own, which stays with the file of `source`.
  Result<std::shared_ptr<Network>> Fork(const Network& source);

 private:
  Result<std::shared_ptr<Network>> Load(Account& account, const SharedBytes& file,
                                        Reservation charge, Origin& origin);
  Books BooksFor(const Network& network, const Origin& origin);
  std::shared_ptr<const SharedBytes> Share(const std::string& hash, const SharedBytes& file);

  Loader& loader_;
  Ledger ledger_;
  Captures captures_;
  std::atomic<uint64_t> made_ = 0;
  std::mutex mutex_;
  std::map<std::string, std::weak_ptr<const SharedBytes>> files_;  // By hash.
};

}  // namespace ethosu::daemon
