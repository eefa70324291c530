// What clients hold by handle.
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

#include "common/status.h"
#include "daemon/scheduling/terms.h"

namespace ethosu::daemon {

// Each kind also has `static constexpr std::string_view kKind`, its name in handles and messages.
class Object {
 public:
  virtual ~Object() = default;
  // Called when its handle has gone. Work that is under way may hold the object for longer.
  virtual void Revoke() {}
};

inline constexpr std::string_view kSessionKind = "session";

template <class T>
struct Held {
  std::string handle;
  std::string session;  // Empty if it has none.
  std::shared_ptr<T> object;
};

// Thread-safe. To anyone but its owner, a handle looks as if it had never existed.
class ObjectTable {
 public:
  explicit ObjectTable(Duration idle_expiry);
  ~ObjectTable();

  // "KIND-" and 128 random bits.
  static Result<std::string> NewHandle(std::string_view kind);

  // Takes the place of any object with that handle. A session is its own `session`.
  Status Add(const std::string& owner, Held<Object> held);
  // Adds `object` under a new handle.
  template <class T>
  Result<Held<T>> Keep(const std::string& owner, const std::string& session,
                       std::shared_ptr<T> object) {
    ETHOSU_ASSIGN(std::string handle, NewHandle(T::kKind));
    ETHOSU_TRY(Add(owner, {handle, session, object}));
    return Held<T>{std::move(handle), session, std::move(object)};
  }
  Status CheckSession(const std::string& owner, const std::string& session);

  template <class T>
  Result<Held<T>> Find(const std::string& owner, const std::string& handle) {
    const std::lock_guard lock(mutex_);
    ETHOSU_ASSIGN(const Entry* entry, Use(owner, handle, T::kKind));
    return Downcast<T>(entry->held);
  }

  // As Find, without the cost of copying names.
  template <class T>
  Result<std::shared_ptr<T>> Get(const std::string& owner, const std::string& handle) {
    const std::lock_guard lock(mutex_);
    ETHOSU_ASSIGN(const Entry* entry, Use(owner, handle, T::kKind));
    return std::static_pointer_cast<T>(entry->held.object);
  }

  template <class T>
  Status Remove(const std::string& owner, const std::string& handle) {
    return Remove(owner, handle, T::kKind);
  }

  // The owner's objects in `session`, or all of them if that is empty, the oldest first.
  template <class T>
  Result<std::vector<Held<T>>> List(const std::string& owner, const std::string& session) {
    ETHOSU_TRY(CheckSession(owner, session));
    std::vector<Held<T>> list;
    for (Held<Object>& held : List(owner, session, T::kKind)) {
      list.push_back(Downcast<T>(std::move(held)));
    }
    return list;
  }

  // Everybody's, the oldest first. That does not count as using them.
  template <class T>
  std::vector<Held<T>> All() {
    std::vector<Held<T>> all;
    for (Held<Object>& held : List(std::nullopt, {}, T::kKind))
      all.push_back(Downcast<T>(std::move(held)));
    return all;
  }

  // If `handle` still stands for `old`, has it stand for `fresh`, or for nothing if that is null.
  void Replace(const std::string& handle, const Object& old, std::shared_ptr<Object> fresh);

  // Revokes a session and its objects. The caller chooses the thread that frees them.
  std::vector<std::shared_ptr<Object>> RemoveSession(const std::string& session);

 private:
  struct Entry {
    std::string owner;
    Held<Object> held;
    TimePoint added;
    TimePoint last_used;
  };

  template <class T>
  static Held<T> Downcast(Held<Object> held) {
    return {std::move(held.handle), std::move(held.session),
            std::static_pointer_cast<T>(std::move(held.object))};
  }

  Result<Entry*> Lookup(const std::string& owner, const std::string& handle, std::string_view kind);
  // As Lookup, and puts off its expiry.
  Result<Entry*> Use(const std::string& owner, const std::string& handle, std::string_view kind);
  Status Remove(const std::string& owner, const std::string& handle, std::string_view kind);
  std::vector<Held<Object>> List(std::optional<std::string_view> owner, const std::string& session,
                                 std::string_view kind);
  void ExpireIdle();

  const Duration idle_expiry_;
  std::mutex mutex_;
  std::unordered_map<std::string, Entry> entries_;
  TimePoint next_expiry_ = kNever;
  std::condition_variable changed_;
  bool stopping_ = false;
  std::jthread reaper_;
};

}  // namespace ethosu::daemon
