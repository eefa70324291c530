// The folder that --models names: each NAME.tflite or NAME.tosa in it is served as NAME.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "daemon/core/folder_watch.h"
#include "daemon/core/loader.h"

namespace ethosu::daemon {

// A copy of a file that has loaded once.
struct ServedVersion {
  SharedBytes file;
  Reservation charge;
  std::string model_hash;
  std::string tensors_hash;
};

struct ServedModel {
  std::string name;
  std::shared_ptr<const ServedVersion> version;  // Null if none is serving.
  // Why the file in the folder is not that version.
  Status problem;
  bool withdrawn = false;
};

// Keeps the last good version of each file, and takes a new one only when that is complete and
// has loaded beside the old. Thread-safe.
class ServedModels {
 public:
  // Told the name whose version has changed or gone. It must be quick.
  using Listener = std::function<void(const std::string& name)>;

  ServedModels(Loader& loader, Listener listener)
      : loader_(loader), listener_(std::move(listener)) {}
  ~ServedModels() { Stop(); }

  // Starts to watch `folder`, and charges `account` for the versions. Until then none is served.
  Status Start(const std::string& folder, Account& account);
  void Stop();

  // The version that is serving, or null. It does not look at the folder.
  std::shared_ptr<const ServedVersion> Current(const std::string& name) const;
  // Looks at the file first, which is slow if that has changed.
  Result<ServedModel> Refresh(const std::string& name);
  std::vector<ServedModel> List() const;
  // The failure for a name that is not in the list.
  Status Unknown(const std::string& name) const;
  // The file as it is, for a client whose own options may load what the default ones did not.
  Result<SharedBytes> ReadUnproven(const std::string& name, Reservation& charge, Account& account);

  // Stops serving a model, until Restore or until its file changes.
  Status Withdraw(const std::string& name);
  void Restore(const std::string& name);
  // Has the listener told of `name` again in a while.
  void Remind(const std::string& name);

 private:
  struct File {
    std::string name;  // With its extension.
    size_t bytes = 0;
    std::string stamp;   // Changes when the file does.
    bool young = false;  // The file system's clock is coarse, so the stamp may miss a change.
  };
  struct Entry {
    ServedModel model;
    std::string stamp;         // Of the file that was last judged.
    TimePoint retry = kNever;  // When to judge that again.
    Duration pause{};          // Before that retry.
    TimePoint reminder = kNever;
    std::optional<TimePoint> missing_since;
  };

  std::optional<File> Stat(const std::string& name) const;
  std::vector<std::string> Names() const;
  Result<SharedBytes> ReadWhole(const std::string& name, const File& file);
  Result<std::shared_ptr<const ServedVersion>> Prove(const std::string& name, const File& file);

  void Watch(const std::stop_token& stop);
  Result<ServedModel> Examine(const std::string& name, bool asked);
  std::optional<ServedModel> IfJudged(const std::string& name, const File& file, bool asked);
  ServedModel Judge(const std::string& name, const File& file);
  Result<ServedModel> Miss(const std::string& name);

  Loader& loader_;
  const Listener listener_;
  std::string folder_;
  Account* account_ = nullptr;
  std::unique_ptr<FolderWatch> watch_;
  std::mutex judging_;  // Taken before `mutex_`.
  mutable std::mutex mutex_;
  std::map<std::string, Entry> entries_;
  std::jthread thread_;
};

// Whether a load that failed so may succeed later, with the same file.
bool MayPass(const Status& failure);

}  // namespace ethosu::daemon
