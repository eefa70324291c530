#include "daemon/rpc/connections.h"

#include <fcntl.h>

#include <cerrno>
#include <vector>

#include "daemon/rpc/sockets.h"

namespace ethosu::daemon {

void Connections::Entry::Close() {
  if (std::exchange(ticket, nullptr)) closed = Clock::now();
}

Status Connections::Add(UniqueFd& socket, std::shared_ptr<const Principal> principal) {
  Account& account = principal->account;
  if (account.used(Resource::kConnections) >= account.quota(Resource::kConnections)) {
    DropClosed(&account);
  }
  ETHOSU_ASSIGN(Ticket ticket, account.Take(Resource::kConnections));
  while (!MayTake(socket.get(), *principal)) {
    const int higher = fcntl(socket.get(), F_DUPFD_CLOEXEC, socket.get() + 1);
    if (higher < 0) return ErrnoStatus(errno, "finding a free descriptor");
    socket = UniqueFd(higher);
  }
  Entry entry{InodeOf(socket.get()).value_or(0), std::move(principal), std::move(ticket)};
  const std::lock_guard lock(mutex_);
  entries_[socket.get()] = std::move(entry);
  return {};
}

// For a number that the kernel has just given out again.
bool Connections::MayTake(int fd, const Principal& principal) {
  constexpr auto kLongestWayOfACall = std::chrono::minutes(1);
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(fd);
  if (found == entries_.end()) return true;
  Entry& last = found->second;
  last.Close();
  return (&last.principal->account == &principal.account &&
          last.principal->owner == principal.owner) ||
         Clock::now() - last.closed > kLongestWayOfACall;
}

std::shared_ptr<const Principal> Connections::Find(int fd) const {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(fd);
  return found == entries_.end() ? nullptr : found->second.principal;
}

void Connections::DropClosed(const Account* account) {
  tls_.DropClosed();
  // Every call needs the lock, so the system calls are made without it.
  std::vector<std::pair<int, ino_t>> closed;
  std::unique_lock lock(mutex_);
  for (const auto& [fd, entry] : entries_) {
    if (entry.ticket && (!account || &entry.principal->account == account))
      closed.emplace_back(fd, entry.socket);
  }
  lock.unlock();
  std::erase_if(closed, [](const auto& item) { return InodeOf(item.first) == item.second; });
  lock.lock();
  for (const auto& [fd, socket] : closed) {
    if (Entry& entry = entries_.at(fd); entry.socket == socket) entry.Close();
  }
}

}  // namespace ethosu::daemon
