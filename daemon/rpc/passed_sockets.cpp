#include "daemon/rpc/passed_sockets.h"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/un.h>

#include <algorithm>
#include <cstring>

#include "daemon/rpc/sockets.h"
#include "proto/shm/handshake.h"

namespace ethosu::daemon {
namespace {

int OptionOf(const UniqueFd& socket, int name) {
  int value = 0;
  socklen_t size = sizeof value;
  getsockopt(socket.get(), SOL_SOCKET, name, &value, &size);
  return value;
}

Result<sockaddr_storage> ListeningAddress(const UniqueFd& socket) {
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  if (OptionOf(socket, SO_TYPE) != SOCK_STREAM || !OptionOf(socket, SO_ACCEPTCONN) ||
      getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size) != 0) {
    return InvalidArgument("it needs ListenStream= and Accept=no");
  }
  return address;
}

Status Unnamed(std::string_view address) {
  return InvalidArgument("no [[listener]] of the configuration has the address {}", address);
}

Status Fill(UniqueFd& place, UniqueFd socket, const std::string& address) {
  if (place.valid()) return InvalidArgument("there are two for {}", address);
  place = std::move(socket);
  return {};
}

}  // namespace

Result<PassedSockets> PassedSockets::Match(std::vector<UniqueFd> sockets,
                                           std::vector<ListenerConfig>& listeners) {
  PassedSockets passed;
  const bool any = listeners.empty();
  for (UniqueFd& socket : sockets) {
    ETHOSU_ASSIGN(const sockaddr_storage address, ListeningAddress(socket));
    fcntl(socket.get(), F_SETFL, O_NONBLOCK);
    // The storage is larger than any path, and zeroed.
    const char* const path =
        reinterpret_cast<const char*>(&address) + offsetof(sockaddr_un, sun_path);
    ETHOSU_TRY(address.ss_family == AF_UNIX
                   ? passed.AddUnix(std::move(socket), path, any, listeners)
                   : passed.AddTcp(std::move(socket), address, listeners));
  }
  for (const auto& [address, pair] : passed.pairs_) {
    if (!pair.main.valid()) {
      return InvalidArgument("{}{} came without {}", address, shm::kSocketSuffix, address);
    }
  }
  return passed;
}

Status PassedSockets::AddUnix(UniqueFd socket, std::string path, bool any,
                              std::vector<ListenerConfig>& listeners) {
  if (path.empty()) return InvalidArgument("it needs a path, since anyone can use an abstract one");
  const bool shared_memory = path.ends_with(shm::kSocketSuffix);
  if (shared_memory) path.resize(path.size() - shm::kSocketSuffix.size());
  const auto named = std::ranges::find_if(listeners, [&](const ListenerConfig& listener) {
    return UnixPath(listener.address) == path;
  });
  const std::string address = named == listeners.end() ? "unix:" + path : named->address;
  if (named == listeners.end()) {
    if (!any && address != kDefaultAddress) return Unnamed(address);
    listeners.push_back({address});
  }
  Pair& pair = pairs_[address];
  return Fill(shared_memory ? pair.shared_memory : pair.main, std::move(socket), address);
}

Status PassedSockets::AddTcp(UniqueFd socket, const sockaddr_storage& address,
                             const std::vector<ListenerConfig>& listeners) {
  char host[NI_MAXHOST] = {};
  char port[NI_MAXSERV] = {};
  if (getnameinfo(reinterpret_cast<const sockaddr*>(&address), sizeof address, host, sizeof host,
                  port, sizeof port, NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
    return InvalidArgument("it is neither a Unix nor a TCP socket");
  }
  const bool loopback = std::string_view(host) == "127.0.0.1";
  const auto named = std::ranges::find_if(listeners, [&](const ListenerConfig& listener) {
    return listener.address.ends_with(fmt::format(":{}", port)) && !UnixPath(listener.address) &&
           (loopback || TlsEndpoint(listener));
  });
  if (named == listeners.end()) return Unnamed(fmt::format("tcp:{}:{}", host, port));
  const int on = 1;
  setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return Fill(pairs_[named->address].main, std::move(socket), named->address);
}

PassedSockets::Pair PassedSockets::Take(const ListenerConfig& listener) {
  return std::move(pairs_.extract(listener.address).mapped());
}

}  // namespace ethosu::daemon
