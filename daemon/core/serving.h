#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "daemon/core/network_maker.h"
#include "daemon/core/served_models.h"
#include "daemon/core/task_pool.h"

namespace ethosu::daemon {

// A served model, as a request names it.
struct ServedName {
  std::string name;
  // For an inference: the tensors that it expects. Empty for those that its connection first used.
  std::string tensors_hash;
  // For a load: stay with the present file.
  bool keep_version = false;
  // For metadata: the present tensors, whichever the connection has used.
  bool present = false;
};

// Gives clients networks of the served models, and moves those to new versions. No client ever
// meets other tensors than it started with, unless it asks. Thread-safe.
class Serving {
 public:
  // `loads` runs each account's loads in order. It must outlast Stop.
  Serving(Loader& loader, NetworkMaker& maker, ObjectTable& objects, Accounts& accounts,
          TaskPool& loads);

  ServedModels& models() { return models_; }

  // The caller's network for inferences by name. It has no object if Open is needed.
  Held<Network> Find(const std::shared_ptr<const Principal>& principal, const ServedName& served);
  // These two are chores of kLoad.
  Result<Held<Network>> Open(const std::shared_ptr<const Principal>& principal,
                             const ServedName& served);
  Result<std::shared_ptr<Network>> Load(Account& account, const ServedName& served,
                                        LoadOptions options);
  // The connection learns this served network's tensors, and expects those from now on.
  void Bind(const std::shared_ptr<const Principal>& principal, const Network& network);

 private:
  // By the names of models.
  using TensorHashes = std::map<std::string, std::string>;

  std::string Expected(const std::shared_ptr<const Principal>& principal, const ServedName& served,
                       const ServedVersion& version);
  // Needs mutex_.
  TensorHashes& BindingsOf(const std::shared_ptr<const Principal>& principal);
  void Announce(const std::string& name);
  void Follow(const Held<Network>& held, const ServedVersion* version);
  Status Move(const Held<Network>& held, const ServedVersion& version);

  NetworkMaker& maker_;
  ObjectTable& objects_;
  Accounts& accounts_;
  TaskPool& loads_;
  std::mutex mutex_;
  // Each connection has a principal of its own.
  std::map<std::weak_ptr<const Principal>, TensorHashes, std::owner_less<>> bindings_;
  size_t sweep_at_ = 0;
  ServedModels models_;
};

// Adds to a refusal of a request's tensors that the model has others by now, if that is so.
Status ExplainRefusal(const Network& network, const Status& refusal);

}  // namespace ethosu::daemon
