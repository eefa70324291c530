// bench-echo ADDRESS MODEL [SECONDS PAUSE_US]: times RunInference beside servers that only answer
// with the same bytes, each for so long, and with such a pause before each call.
#include <fmt/core.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server_builder.h>
#include <sys/prctl.h>

#include <csignal>
#include <thread>

#include "bench/arbitration/bench_client.h"

namespace ethosu::bench {
namespace {

constexpr int kRounds = 20;

// Both servers give the response that the daemon gave. It comes to them as the first request's
// input.
class Canned {
 public:
  const v1::RunInferenceResponse& For(const v1::RunInferenceRequest& request) {
    std::call_once(once_, [&] { response_.ParseFromString(request.inputs(0).data()); });
    return response_;
  }

 private:
  std::once_flag once_;
  v1::RunInferenceResponse response_;
};

// As gRPC's tutorial would write it.
class UsualService final : public v1::Ethosu::Service {
  grpc::Status RunInference(grpc::ServerContext*, const v1::RunInferenceRequest* request,
                            v1::RunInferenceResponse* response) override {
    *response = canned_.For(*request);
    return grpc::Status::OK;
  }

  Canned canned_;
};

void ServeUsually(grpc::ServerBuilder& builder) {
  UsualService service;
  builder.RegisterService(&service).BuildAndStart()->Wait();
}

// The least that gRPC can do: one thread, and one call at a time.
void ServeOnOneThread(grpc::ServerBuilder& builder) {
  v1::Ethosu::AsyncService service;
  const auto queue = builder.RegisterService(&service).AddCompletionQueue();
  const auto server = builder.BuildAndStart();
  Canned canned;
  for (bool ok = true; ok;) {
    grpc::ServerContext context;
    v1::RunInferenceRequest request;
    grpc::ServerAsyncResponseWriter<v1::RunInferenceResponse> responder(&context);
    void* tag = &context;
    service.RequestRunInference(&context, &request, &responder, queue.get(), queue.get(), tag);
    queue->Next(&tag, &ok);
    responder.Finish(canned.For(request), grpc::Status::OK, tag);
    queue->Next(&tag, &ok);
  }
}

// Starts a server in a process that ends with this one. Must come before any use of gRPC.
std::string Spawn(std::string_view name, void (*serve)(grpc::ServerBuilder&)) {
  std::string address = fmt::format("unix-abstract:ethosu-bench-{}-{}", name, getpid());
  if (fork() != 0) return address;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  grpc::ServerBuilder builder;
  serve(builder.AddListeningPort(address, grpc::InsecureServerCredentials()));
  std::_Exit(0);
}

std::unique_ptr<v1::Ethosu::Stub> Teach(const std::string& address,
                                        const v1::RunInferenceResponse& response) {
  auto stub = Connect(address);
  v1::RunInferenceRequest lesson;
  lesson.add_inputs()->set_data(response.SerializeAsString());
  grpc::ClientContext context;
  context.set_wait_for_ready(true);
  v1::RunInferenceResponse echoed;
  Require(stub->RunInference(&context, lesson, &echoed));
  return stub;
}

void Compare(const std::string& address, const std::string& model, double seconds, int pause_us) {
  const std::string usual_address = Spawn("usual", ServeUsually);
  const std::string least_address = Spawn("least", ServeOnOneThread);
  const BenchClient client(address, model);
  const v1::RunInferenceRequest request = client.Request(1);
  const v1::RunInferenceResponse response = Run(client.stub(), request);
  const auto usual = Teach(usual_address, response);
  const auto least = Teach(least_address, response);

  const std::array stubs = {&client.stub(), usual.get(), least.get()};
  std::array<std::vector<double>, stubs.size()> times;
  for (int round = 0; round < kRounds; ++round) {
    for (size_t server = 0; server < stubs.size(); ++server) {
      for (const Clock::time_point turn = Clock::now();
           MicrosecondsSince(turn) < 1e6 * seconds / kRounds;) {
        std::this_thread::sleep_for(std::chrono::microseconds(pause_us));
        const Clock::time_point start = Clock::now();
        const uint64_t compute_ns = Run(*stubs[server], request).timing().compute_ns();
        times[server].push_back(MicrosecondsSince(start) - (server == 0 ? compute_ns / 1e3 : 0));
      }
    }
  }
  fmt::print(
      R"({{"daemon_less_compute_us": {:.1f}, "usual_echo_us": {:.1f}, "least_echo_us": {:.1f}}})"
      "\n",
      Percentile(times[0], 50), Percentile(times[1], 50), Percentile(times[2], 50));
}

}  // namespace
}  // namespace ethosu::bench

int main(int argc, char** argv) {
  using namespace ethosu::bench;
  if (argc != 3 && argc != 5) {
    Require({grpc::INVALID_ARGUMENT, "usage: bench-echo ADDRESS MODEL [SECONDS PAUSE_US]"});
  }
  Compare(argv[1], argv[2], argc == 5 ? std::stod(argv[3]) : 0.5,
          argc == 5 ? std::stoi(argv[4]) : 0);
}
