#include "daemon/rpc/server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <grpcpp/server_posix.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <charconv>
#include <thread>

#include "common/file.h"
#include "common/text.h"
#include "daemon/rpc/router.h"
#include "daemon/rpc/sockets.h"
#include "daemon/shm/shm_server.h"

namespace ethosu::daemon {
namespace {

using namespace std::chrono_literals;

constexpr int kCallsOnOneConnection = 1024;
// For clients to fetch the results of the last inferences, and then to take the last replies.
constexpr auto kLinger = 500ms;

Result<std::string> ReadPem(const std::string& path) {
  ETHOSU_ASSIGN(const SharedBytes file, ReadFile(path, size_t{1} << 20));
  return std::string(file.As<char>().begin(), file.As<char>().end());
}

Result<std::shared_ptr<grpc::ServerCredentials>> MutualTls(const ListenerConfig& config) {
  grpc::SslServerCredentialsOptions options(
      GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  auto& own = options.pem_key_cert_pairs.emplace_back();
  ETHOSU_ASSIGN(own.cert_chain, ReadPem(config.certificate));
  ETHOSU_ASSIGN(own.private_key, ReadPem(config.key));
  ETHOSU_ASSIGN(options.pem_root_certs, ReadPem(config.client_ca));
  return grpc::SslServerCredentials(options);
}

void SetLimits(const Config& config, grpc::ServerBuilder& builder) {
  builder.SetMaxReceiveMessageSize(static_cast<int>(config.max_message));
  // gRPC takes in a whole message before we can charge anyone for it.
  grpc::ResourceQuota quota;
  quota.Resize(3 * config.max_message + (size_t{256} << 20));
  // Reflection takes a thread for each open call.
  builder.SetResourceQuota(quota.SetMaxThreads(16));
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, kCallsOnOneConnection);
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
  // The limit on a message's size would only apply once it was unpacked.
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
}

class GrpcServer final : public Server {
 public:
  explicit GrpcServer(Service& service) : service_(service), health_(service) {}
  ~GrpcServer() override;

  Status Start();
  void Serve(int stop_fd, int health_fd) override;

 private:
  Status Listen(const ListenerConfig& config);
  Status AddTls(const ListenerConfig& listener, grpc::ServerBuilder& builder);
  Result<std::shared_ptr<const Principal>> Identify(const grpc::ServerContext& context);
  void Admit(const Listener& listener);
  Status HandOver(const Listener& listener, Listener::Connection connection);
  void Drain();

  Service& service_;
  Connections connections_;
  Health health_;
  const ListenerConfig* tls_ = nullptr;
  int tls_port_ = 0;
  TimePoint last_complaint_;
  std::unique_ptr<Router> router_;
  std::unique_ptr<grpc::Server> server_;
  std::optional<ShmServer> shm_{std::in_place};
  std::vector<std::unique_ptr<Listener>> listeners_;
};

Status GrpcServer::Start() {
  const Config& config = service_.config();
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  SetLimits(config, builder);
  for (const ListenerConfig& listener : config.listeners) {
    if (TlsEndpoint(listener)) ETHOSU_TRY(AddTls(listener, builder).In(listener.address));
  }
  router_ = std::make_unique<Router>(
      service_, builder, [this](const grpc::ServerContext& context) { return Identify(context); });
  router_->Add(builder, EthosuMethods(router_->queue(), connections_));
  router_->Add(builder, AdminMethods());
  router_->Add(builder, OpenInferenceMethods());
  router_->Add(builder, health_.methods());
  server_ = builder.BuildAndStart();
  if (!server_) {
    return Unavailable("cannot serve {}: its port is taken, or a certificate or key is wrong",
                       tls_ ? tls_->address : "gRPC");
  }
  router_->Start();
  if (tls_) Log(LogLevel::kInfo, "listening on {} (port {})", tls_->address, tls_port_);
  for (const ListenerConfig& listener : config.listeners) {
    if (!TlsEndpoint(listener))
      ETHOSU_TRY(Listen(listener).In("cannot listen on " + listener.address));
  }
  return {};
}

Status GrpcServer::Listen(const ListenerConfig& config) {
  // First, so that a client who sees the main socket finds this one too.
  if (service_.config().shared_memory) {
    ETHOSU_ASSIGN(auto beside, Listener::OpenBeside(config));
    if (beside) listeners_.push_back(std::move(beside));
  }
  ETHOSU_ASSIGN(auto listener, Listener::Open(config));
  Log(LogLevel::kInfo, "listening on {}", listener->address());
  listeners_.push_back(std::move(listener));
  return {};
}

Status GrpcServer::AddTls(const ListenerConfig& listener, grpc::ServerBuilder& builder) {
  // gRPC does not tell which port a call came through.
  if (tls_) return InvalidArgument("there can be only one tcp: listener");
  tls_ = &listener;
  ETHOSU_ASSIGN(const auto credentials, MutualTls(listener));
  builder.AddListeningPort(*TlsEndpoint(listener), credentials, &tls_port_);
  return {};
}

Result<std::shared_ptr<const Principal>> GrpcServer::Identify(const grpc::ServerContext& context) {
  // This is how gRPC names a descriptor that was handed to it.
  constexpr std::string_view kHanded = "fd:";
  if (const std::string peer = context.peer(); peer.starts_with(kHanded)) {
    int fd = -1;
    std::from_chars(peer.data() + kHanded.size(), peer.data() + peer.size(), fd);
    if (auto principal = connections_.Find(fd)) return principal;
  } else if (const auto tls = context.auth_context(); tls_ && tls && tls->IsPeerAuthenticated()) {
    const auto names = tls->FindPropertyValues(GRPC_X509_CN_PROPERTY_NAME);
    if (names.size() != 1 || names[0].empty()) {
      return Unauthenticated("the client's certificate needs one common name");
    }
    return service_.accounts().Identify(
        *tls_, {.certificate = Printable(std::string_view(names[0].data(), names[0].size()))});
  }
  return Unauthenticated("the daemon cannot tell who is calling");
}

void GrpcServer::Serve(int stop_fd, int health_fd) {
  std::vector<pollfd> waits = {{stop_fd, POLLIN}, {health_fd, POLLIN}};
  const size_t first_listener = waits.size();
  for (const auto& listener : listeners_) waits.push_back({listener->fd(), POLLIN});
  for (TimePoint end = kNever; Clock::now() < end;) {
    if (poll(waits.data(), waits.size(), end == kNever ? -1 : 20) < 0) continue;
    if (waits[0].revents) {
      waits[0].fd = -1;
      end = Clock::now() + service_.config().notice;
      service_.GiveNotice();
      health_.Publish();
    }
    if (eventfd_t changes = 0; waits[1].revents && eventfd_read(health_fd, &changes) == 0) {
      health_.Publish();
    }
    for (size_t i = 0; i < listeners_.size(); ++i) {
      if (waits[first_listener + i].revents) Admit(*listeners_[i]);
    }
  }
}

Status GrpcServer::HandOver(const Listener& listener, Listener::Connection connection) {
  const auto principal = service_.accounts().Identify(listener.config(), connection.credentials);
  ETHOSU_TRY(connections_.Add(connection.socket, principal));
  if (listener.for_shared_memory()) {
    return shm_->Adopt({service_, principal}, std::move(connection.socket));
  }
  grpc::AddInsecureChannelFromFd(server_.get(), connection.socket.Release());
  return {};
}

void GrpcServer::Admit(const Listener& listener) {
  Result<Listener::Connection> connection = listener.Accept();
  Status status = connection.status();
  if (!status.ok()) {
    // Out of descriptors, the listener stays readable.
    std::this_thread::sleep_for(10ms);
  } else if (connection->socket.valid()) {
    status = HandOver(listener, std::move(*connection));
  }
  if (!status.ok() && Clock::now() - last_complaint_ > 1s) {
    last_complaint_ = Clock::now();
    Log(LogLevel::kWarning, "refused a connection on {}: {}", listener.address(), status.message());
  }
}

void GrpcServer::Drain() {
  listeners_.clear();
  service_.Close();
  health_.Publish();
  if (service_.scheduler().Drain(service_.config().drain)) std::this_thread::sleep_for(kLinger);
  shm_.reset();
  router_->CloseStreams(DaemonStopping());
  server_->Shutdown(std::chrono::system_clock::now() + kLinger);
}

GrpcServer::~GrpcServer() {
  if (!server_) return;
  Drain();
  router_->Stop();
}

}  // namespace

Result<std::unique_ptr<Server>> Server::Start(Service& service) {
  auto server = std::make_unique<GrpcServer>(service);
  ETHOSU_TRY(server->Start());
  return server;
}

}  // namespace ethosu::daemon
