#include "daemon/rpc/tls_connections.h"

#include <fcntl.h>
#include <netdb.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>

#include "daemon/rpc/sockets.h"

namespace ethosu::daemon {
namespace {

// "HOST PORT", without an IPv6 zone, and with IPv4 as itself even on an IPv6 socket.
std::string Address(std::string_view host, std::string_view port) {
  constexpr std::string_view kMapped = "::ffff:";
  host = host.substr(0, host.find_first_of("%]"));
  if (host.starts_with(kMapped) && host.find('.') != host.npos) host.remove_prefix(kMapped.size());
  return fmt::format("{} {}", host, port);
}

Result<std::string> AddressOfSocket(int fd) {
  sockaddr_storage storage{};
  auto* const peer = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  if (getpeername(fd, peer, &size) != 0) return ErrnoStatus(errno, "getpeername");
  char host[NI_MAXHOST] = {};
  char port[NI_MAXSERV] = {};
  getnameinfo(peer, size, host, sizeof host, port, sizeof port, NI_NUMERICHOST | NI_NUMERICSERV);
  return Address(host, port);
}

// From "ipv4:HOST:PORT" or "ipv6:[HOST]:PORT", where gRPC may escape the brackets.
std::string AddressOfPeer(std::string_view peer) {
  peer.remove_prefix(peer.find(':') + 1);
  for (const std::string_view bracket : {"[", "%5B"}) {
    if (peer.starts_with(bracket)) peer.remove_prefix(bracket.size());
  }
  const size_t colon = peer.rfind(':');
  return Address(peer.substr(0, colon), peer.substr(colon + 1));
}

}  // namespace

bool TlsConnections::Socket::IsOpen() const { return InodeOf(fd) == inode; }

// gRPC may close the descriptor at any moment, and its number may then be another socket's.
void TlsConnections::Socket::HangUp() const {
  const UniqueFd copy(fcntl(fd, F_DUPFD_CLOEXEC, 0));
  if (InodeOf(copy.get()) == inode) shutdown(copy.get(), SHUT_RDWR);
}

Status TlsConnections::Add(int fd) {
  ETHOSU_ASSIGN(std::string address, AddressOfSocket(fd));
  const std::lock_guard lock(mutex_);
  if (const auto earlier = known_.find(address); earlier != known_.end()) {
    // That one came to another of our addresses, and calls could not be told apart.
    if (earlier->second.socket.IsOpen()) return AlreadyExists("its port has another connection");
    known_.erase(earlier);
  }
  auto leaving = std::ranges::find(strangers_, address, &Stranger::address);
  if (leaving == strangers_.end() && strangers_.size() == kMostStrangers) {
    leaving = strangers_.begin();
  }
  if (leaving != strangers_.end()) {
    leaving->socket.HangUp();
    strangers_.erase(leaving);
  }
  strangers_.push_back({std::move(address), {fd, InodeOf(fd).value_or(0)}});
  return {};
}

Result<std::shared_ptr<const Principal>> TlsConnections::Attribute(
    std::string_view peer, std::shared_ptr<const Principal> caller) {
  const std::string address = AddressOfPeer(peer);
  const std::lock_guard lock(mutex_);
  if (const auto known = known_.find(address); known != known_.end()) {
    // A late call of an earlier connection from that port must not lend its identity to this one.
    return known->second.principal->owner == caller->owner ? known->second.principal : caller;
  }
  Account& account = caller->account;
  const auto stranger = std::ranges::find(strangers_, address, &Stranger::address);
  if (stranger == strangers_.end()) return Unavailable("the daemon has closed this connection");
  if (account.used(Resource::kConnections) >= account.quota(Resource::kConnections)) Sweep();
  ETHOSU_ASSIGN(Ticket ticket, account.Take(Resource::kConnections));
  known_[address] = {stranger->socket, std::move(ticket), caller};
  strangers_.erase(stranger);
  return caller;
}

void TlsConnections::DropClosed() {
  const std::lock_guard lock(mutex_);
  Sweep();
}

void TlsConnections::Sweep() {
  std::erase_if(known_, [](const auto& item) { return !item.second.socket.IsOpen(); });
}

}  // namespace ethosu::daemon
