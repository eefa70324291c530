// A libFuzzer target: a client of a shared-memory pipe that sends any requests, writes anything
// anywhere in the shared memory, and frees what its inferences are using.
#include <poll.h>
#include <sys/socket.h>

#include <deque>

#include "common/memory_file.h"
#include "daemon/shm/shm_server.h"
#include "proto/shm/duplex.h"
#include "proto/shm/handshake.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/fuzzed_service.h"

namespace ethosu::fuzz {
namespace {

constexpr size_t kBufferBytes = 8192;
// An answer may rightly never come.
constexpr int kPatienceMs = 10;

enum Action : uint8_t {
  kRequest,
  kGarbledRequest,
  kRawBytes,
  kSetCount,
  kScribble,
  kAwaitReplies,
  kGreet,
  kRelease,
  kActionCount
};

class Client {
 public:
  Client(daemon::Service& service, SharedBytes input) : service_(service), rest_(std::move(input)) {
    session_ = Must(service.OpenSession(*user_));
    network_ = Must(service.LoadNetwork(*user_, session_, SampleModel(Byte()), {}));
    handles_ = {"", Buffer(/*on_device=*/false), Buffer(true), network_.handle, session_};
    socket_ = Connect();
    const shm::Grant grant = Must(shm::Ask(socket_.get(), shm::Wish::kPipe, network_.handle));
    duplex_.emplace(shm::Side::kClient, Must(Mapping::Shared(grant.file.get(), shm::kDuplexBytes)),
                    socket_.get());
  }

  void Run() {
    while (!rest_.empty()) Act(Byte() % kActionCount);
    AwaitReplies();
  }

 private:
  uint8_t Byte() { return Take<uint8_t>(rest_); }
  const std::string& Handle() { return handles_[Byte() % handles_.size()]; }
  // Mostly a small one.
  uint64_t Number() {
    const uint8_t first = Byte();
    return first < 192 ? first : first < 240 ? Take<uint16_t>(rest_) : Take<uint64_t>(rest_);
  }
  std::string Text() {
    const SharedBytes bytes = TakeBytes(rest_, Byte());
    return {bytes.As<char>().begin(), bytes.As<char>().end()};
  }

  std::string Buffer(bool on_device) {
    return Must(service_.CreateBuffer(*user_, session_, kBufferBytes, on_device)).handle;
  }

  UniqueFd Connect() {
    int ends[2] = {};
    Require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0, "there are sockets");
    Require(server_.Adopt({service_, user_}, UniqueFd(ends[0])).ok(), "there are threads");
    return UniqueFd(ends[1]);
  }

  void Act(int action) {
    switch (action) {
      case kRequest:
        return Send(Request());
      case kGarbledRequest: {
        std::string frame = Request();
        frame[Number() % frame.size()] = static_cast<char>(Byte());
        return Send(frame);
      }
      case kRawBytes:
        return Send(Text());
      case kSetCount:
        return SetCount();
      case kScribble:
        return Scribble();
      case kAwaitReplies:
        return AwaitReplies();
      case kGreet:
        return Greet();
      default:
        return Release();
    }
  }

  // With zeros for an input, it is a valid one.
  std::string Request() {
    const uint8_t flags = Byte();
    shm::Request request = {.id = Byte(),
                            .cancel = (flags & 1) != 0,
                            .priority = Byte(),
                            .replace_waiting = (flags & 2) != 0,
                            .count_cycles = (flags & 4) != 0,
                            .profile = (flags & 8) != 0,
                            .timeout_us = Number()};
    request.pmu_events.resize(flags >> 6, Number());
    const std::vector<Port>& ports = network_.object->plan().inputs();
    std::vector<std::string> data(flags & 16 ? Byte() % 4 : ports.size());
    for (size_t i = 0; i < data.size(); ++i) {
      request.inputs.push_back({Handle(), Number()});
      if (request.inputs[i].buffer.empty()) {
        data[i] = Text();
        data[i].resize(flags & 32 ? Number() % (4 * shm::kRingBytes)
                                  : ports[i % ports.size()].type.byte_size());
      }
      request.inputs[i].data = data[i];
    }
    for (int outputs = Byte() % 4; outputs > 0; --outputs) {
      request.outputs.push_back({Handle(), Number()});
    }
    std::string frame;
    Encode(request, frame);
    return frame;
  }

  void Send(std::string_view rest) {
    while (duplex_->Send(rest).ok() && !rest.empty() && AwaitSocket()) continue;
  }

  void SetCount() {
    const uint8_t which = Byte();
    shm::Half& half = reinterpret_cast<shm::Half*>(duplex_->memory().bytes().data())[which & 1];
    const std::array counts = {&half.written, &half.read, &half.wants_data, &half.wants_room};
    *counts[(which >> 1) % counts.size()] +=
        static_cast<uint32_t>(which & 8 ? -Number() : Number());
    send(socket_.get(), "", 1, MSG_NOSIGNAL);
  }

  void Scribble() {
    const std::span<std::byte> memory = duplex_->memory().bytes();
    const size_t offset = (Byte() % 2 * sizeof(shm::Half) + Number()) % memory.size();
    Text().copy(reinterpret_cast<char*>(&memory[offset]), memory.size() - offset);
  }

  bool AwaitSocket() {
    pollfd wait = {socket_.get(), POLLIN};
    return poll(&wait, 1, kPatienceMs) > 0 && duplex_->ClearSocket();
  }

  // The client's side must survive the damage too.
  void AwaitReplies() {
    const auto admit = [](uint64_t size) {
      return size < (1 << 20) ? Status() : OutOfRange("huge");
    };
    for (bool answered = false;;) {
      const Result<shm::Duplex::Message*> message = duplex_->Receive(admit);
      if (!message.ok()) return;
      if (shm::Response response; *message) {
        static_cast<void>(Decode((*message)->bytes, response));
        answered = true;
      } else if (answered || (duplex_->Doze() && !AwaitSocket())) {
        return;
      }
    }
  }

  // On another connection.
  void Greet() {
    const UniqueFd socket = Connect();
    const auto wish = static_cast<shm::Wish>(Byte() % 5);
    const std::string& handle = Handle();
    const UniqueFd memory = Must(CreateSealedMemory("fuzz", Number() % (1 << 20) + 1));
    const int fd = std::array{-1, memory.get(), socket.get()}[Byte() % 3];
    const Result<shm::Grant> grant = shm::Ask(socket.get(), wish, handle, {}, fd);
    if (grant.ok() && !grant->handle.empty()) handles_.push_back(grant->handle);
  }

  void Release() {
    const std::string& handle = Handle();
    if (handle == session_) return service_.CloseSession(*user_, session_);
    static_cast<void>(service_.objects().Remove<daemon::Buffer>(user_->owner, handle));
    static_cast<void>(service_.objects().Remove<daemon::Network>(user_->owner, handle));
  }

  daemon::Service& service_;
  SharedBytes rest_;
  const std::shared_ptr<const daemon::Principal> user_ =
      service_.accounts().Identify({"unix:fuzz"}, {daemon::Process{0}});
  std::string session_;
  daemon::Held<daemon::Network> network_;
  std::deque<std::string> handles_;
  daemon::ShmServer server_;
  UniqueFd socket_;
  std::optional<shm::Duplex> duplex_;
};

}  // namespace

void Try(const SharedBytes& input, const std::shared_ptr<MemoryBudget>& budget) {
  const FuzzedService service({}, budget->limit());
  Client(*service, input).Run();
}

}  // namespace ethosu::fuzz
