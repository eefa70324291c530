// A libFuzzer target: starts a daemon in this process, makes the gRPC calls of a script
// (tests/fuzz/script.h), and stops the daemon under those that are still open.
#include <grpcpp/create_channel.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/proto_buffer_reader.h>
#include <grpcpp/support/sync_stream.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <deque>
#include <list>
#include <thread>

#include "common/unique_fd.h"
#include "daemon/rpc/server.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/fuzzed_service.h"
#include "tests/fuzz/script.h"

namespace ethosu::fuzz {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::MethodDescriptor;

// Some calls rightly wait for ever. One that is stuck in the daemon keeps that from stopping.
constexpr std::chrono::seconds kPatience{2};

// Calls `visit` with the name and value of each text field that is set, and stores what it leaves.
void ForEachText(Message& message,
                 const std::function<void(const std::string& name, std::string& value)>& visit) {
  const auto& access = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  access.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    const bool list = field->is_repeated();
    for (int i = 0; i < (list ? access.FieldSize(message, field) : 1); ++i) {
      if (field->message_type()) {
        ForEachText(list ? *access.MutableRepeatedMessage(&message, field, i)
                         : *access.MutableMessage(&message, field),
                    visit);
      } else if (field->cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
        std::string value =
            list ? access.GetRepeatedString(message, field, i) : access.GetString(message, field);
        visit(std::string(field->name()), value);
        list ? access.SetRepeatedString(&message, field, i, std::move(value))
             : access.SetString(&message, field, std::move(value));
      }
    }
  }
}

// On the wire, every kind of call is a stream in both directions.
struct Call {
  using Bytes = grpc::ByteBuffer;

  Call(grpc::Channel& channel, const MethodDescriptor& method)
      : method(method),
        path(fmt::format("/{}/{}", std::string(method.service()->full_name()),
                         std::string(method.name()))) {
    context.set_deadline(std::chrono::system_clock::now() + kPatience);
    stream.reset(grpc::internal::ClientReaderWriterFactory<Bytes, Bytes>::Create(
        &channel, {path.c_str(), grpc::internal::RpcMethod::BIDI_STREAMING}, &context));
  }
  ~Call() {
    context.TryCancel();
    Require(stream->Finish().error_code() != grpc::INTERNAL, "no request is an internal error");
  }

  const MethodDescriptor& method;
  const std::string path;
  grpc::ClientContext context;
  std::unique_ptr<grpc::ClientReaderWriter<Bytes, Bytes>> stream;
};

class Client {
 public:
  explicit Client(const std::string& address)
      : channel_(grpc::CreateChannel(address, grpc::InsecureChannelCredentials())) {}

  void Follow(const Step& step) {
    const MethodDescriptor& method = *step.method;
    auto call = std::ranges::find_if(open_, [&](const Call& c) { return &c.method == &method; });
    if (call == open_.end() || !method.client_streaming()) {
      call = open_.emplace(open_.end(), *channel_, method);
    }
    call->stream->Write(BytesOf(step));
    if (step.manner == Manner::kLeaveOpen) return;
    const bool endless = method.server_streaming() && !method.client_streaming();
    if (step.manner == Manner::kReadOne || (endless && step.manner != Manner::kCancel)) {
      Read(*call);
      return;
    }
    if (step.manner != Manner::kCancel) {
      call->stream->WritesDone();
      while (Read(*call)) continue;
    }
    open_.erase(call);
  }

 private:
  void Expand(const std::string& name, std::string& value) {
    constexpr size_t kMostBytes = 5 << 20;
    if (value.empty()) return;
    const size_t number = std::strtoull(&value[1], nullptr, 10);
    const std::deque<std::string>& known = seen_[name];
    if (value[0] == '$' && !known.empty()) {
      value = known[number % known.size()];
    } else if (value[0] == '@') {
      value = SampleModel(number);
    } else if (value[0] == '#') {
      value.assign(number % kMostBytes, '\0');
    }
  }

  grpc::ByteBuffer BytesOf(const Step& step) {
    const size_t chance = std::hash<std::string>()(step.request->SerializeAsString());
    ForEachText(*step.request, [this](const auto& name, auto& value) { Expand(name, value); });
    std::string bytes = step.request->SerializeAsString();
    if (step.manner == Manner::kGarble && !bytes.empty()) {
      bytes[(chance >> 8) % bytes.size()] = static_cast<char>(chance);
    }
    const grpc::Slice slice(bytes);
    return {&slice, 1};
  }

  bool Read(Call& call) {
    grpc::ByteBuffer bytes;
    if (!call.stream->Read(&bytes)) return false;
    const std::unique_ptr<Message> reply = NewMessage(*call.method.output_type());
    grpc::ProtoBufferReader reader(&bytes);
    Require(reply->ParseFromZeroCopyStream(&reader), "every reply is a valid message");
    ForEachText(*reply, [this](const auto& name, auto& value) { seen_[name].push_front(value); });
    return true;
  }

  std::shared_ptr<grpc::Channel> channel_;
  std::list<Call> open_;
  std::map<std::string, std::deque<std::string>> seen_;  // The newest first.
};

}  // namespace

void Try(const SharedBytes& input, const std::shared_ptr<MemoryBudget>& budget) {
  // Or gRPC would start and stop its threads for each input.
  [[maybe_unused]] static const bool kStarted = (grpc_init(), true);
  const std::string address = fmt::format("unix:/tmp/ethosu-fuzz-{}", getpid());
  const FuzzedService service(
      {.listeners = {{address}}, .models = ServedFolder(), .shared_memory = false},
      budget->limit());
  auto server = Must(daemon::Server::Start(*service));
  const UniqueFd stop(eventfd(0, EFD_CLOEXEC));
  std::thread serving([&] { server->ServeUntil({stop.get()}, daemon::kNever); });

  Client client(address);
  const std::span<const char> text = input.As<char>();
  for (const Step& step : ReadScript({text.data(), text.size()})) client.Follow(step);
  eventfd_write(stop.get(), 1);
  serving.join();
  server.reset();
}

}  // namespace ethosu::fuzz

// The record of a gRPC timer thread that is just starting or ending looks lost.
extern "C" const char* __lsan_default_suppressions() { return "leak:libgpr.so"; }
