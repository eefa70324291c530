#include "daemon/core/objects.h"

#include <sys/random.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "daemon/scheduling/wait.h"

namespace ethosu::daemon {
namespace {

bool IsOfKind(std::string_view handle, std::string_view kind) { return handle.starts_with(kind); }

}  // namespace

ObjectTable::ObjectTable(Duration idle_expiry)
    : idle_expiry_(idle_expiry), reaper_([this] { ExpireIdle(); }) {}

ObjectTable::~ObjectTable() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  changed_.notify_all();
}

Result<std::string> ObjectTable::NewHandle(std::string_view kind) {
  std::array<uint64_t, 2> bits{};
  if (getrandom(bits.data(), sizeof bits, 0) != sizeof bits) return ErrnoStatus(errno, "getrandom");
  return fmt::format("{}-{:016x}{:016x}", kind, bits[0], bits[1]);
}

Status ObjectTable::Add(const std::string& owner, Held<Object> held) {
  Entry replaced;  // Freed after the lock.
  const std::lock_guard lock(mutex_);
  const TimePoint now = Clock::now();
  if (held.session.empty()) {
    if (next_expiry_ == kNever) changed_.notify_one();
  } else if (held.session != held.handle) {
    ETHOSU_TRY(Lookup(owner, held.session, kSessionKind).status());
  }
  Entry& entry = entries_[held.handle];
  replaced = std::exchange(entry, {owner, std::move(held), now, now});
  return {};
}

Status ObjectTable::CheckSession(const std::string& owner, const std::string& session) {
  if (session.empty()) return {};
  const std::lock_guard lock(mutex_);
  return Lookup(owner, session, kSessionKind).status();
}

Result<ObjectTable::Entry*> ObjectTable::Lookup(const std::string& owner, const std::string& handle,
                                                std::string_view kind) {
  if (handle.empty()) return InvalidArgument("the request names no {}", kind);
  const auto found = entries_.find(handle);
  if (found != entries_.end() && found->second.owner == owner && IsOfKind(handle, kind)) {
    return &found->second;
  }
  constexpr size_t kShown = 64;
  return NotFound(
      "there is no {} \"{}\": it was released, it expired, its session ended, the daemon "
      "restarted, or it is another user's",
      kind, std::string_view(handle).substr(0, kShown));
}

Result<ObjectTable::Entry*> ObjectTable::Use(const std::string& owner, const std::string& handle,
                                             std::string_view kind) {
  ETHOSU_ASSIGN(Entry* const entry, Lookup(owner, handle, kind));
  if (entry->held.session.empty()) entry->last_used = Clock::now();
  return entry;
}

Status ObjectTable::Remove(const std::string& owner, const std::string& handle,
                           std::string_view kind) {
  std::unique_lock lock(mutex_);
  ETHOSU_TRY(Lookup(owner, handle, kind).status());
  const auto removed = entries_.extract(handle);
  lock.unlock();
  removed.mapped().held.object->Revoke();
  return {};
}

void ObjectTable::Replace(const std::string& handle, const Object& old,
                          std::shared_ptr<Object> fresh) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(handle);
  if (found == entries_.end() || found->second.held.object.get() != &old) return;
  found->second.held.object.swap(fresh);
  if (!found->second.held.object) entries_.erase(found);
}

std::vector<Held<Object>> ObjectTable::List(std::optional<std::string_view> owner,
                                            const std::string& session, std::string_view kind) {
  const std::lock_guard lock(mutex_);
  std::vector<const Entry*> found;
  for (const auto& [handle, entry] : entries_) {
    const bool in_scope = session.empty() || entry.held.session == session;
    const bool owned = !owner || entry.owner == *owner;
    if (in_scope && owned && IsOfKind(handle, kind)) found.push_back(&entry);
  }
  std::ranges::sort(found, {}, &Entry::added);
  std::vector<Held<Object>> list;
  list.reserve(found.size());
  for (const Entry* entry : found) list.push_back(entry->held);
  return list;
}

std::vector<std::shared_ptr<Object>> ObjectTable::RemoveSession(const std::string& session) {
  std::vector<std::shared_ptr<Object>> removed;
  std::unique_lock lock(mutex_);
  std::erase_if(entries_, [&](const auto& item) {
    const Held<Object>& held = item.second.held;
    if (held.session == session) removed.push_back(held.object);
    return held.session == session;
  });
  lock.unlock();
  for (const auto& object : removed) object->Revoke();
  return removed;
}

void ObjectTable::ExpireIdle() {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    const TimePoint now = Clock::now();
    std::vector<std::shared_ptr<Object>> expired;
    next_expiry_ = kNever;
    for (auto item = entries_.begin(); item != entries_.end();) {
      Entry& entry = item->second;
      // Whoever else holds it is still working with it.
      if (entry.held.object.use_count() > 1) entry.last_used = now;
      const TimePoint expiry = entry.held.session.empty() ? entry.last_used + idle_expiry_ : kNever;
      if (expiry <= now) {
        expired.push_back(std::move(entry.held.object));
        item = entries_.erase(item);
      } else {
        next_expiry_ = std::min(next_expiry_, expiry);
        ++item;
      }
    }
    if (expired.empty()) {
      WaitUntil(changed_, lock, next_expiry_);
      continue;
    }
    lock.unlock();
    for (const auto& object : expired) object->Revoke();
    expired.clear();
    lock.lock();
  }
}

}  // namespace ethosu::daemon
