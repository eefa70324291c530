// bench-bulk ADDRESS FILE load|write: a neighbour who sends the file again and again, as a model to
// load or into a buffer. It starts and stops as bench-load does.
#include <fmt/core.h>
#include <sched.h>

#include <cstdio>
#include <fstream>
#include <functional>
#include <iterator>
#include <thread>

#include "bench/arbitration/bench_client.h"

namespace ethosu::bench {
namespace {

using Stub = v1::Ethosu::Stub;

template <class Request, class Response>
Response Call(Stub& stub,
              grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
              const Request& request) {
  grpc::ClientContext context;
  Response response;
  Require((stub.*method)(&context, request, &response));
  return response;
}

std::function<void()> Loading(Stub& stub, std::string file) {
  v1::LoadNetworkRequest load;
  load.set_model(std::move(file));
  return [&stub, load] {
    v1::UnloadNetworkRequest unload;
    unload.set_network(Call(stub, &Stub::LoadNetwork, load).network());
    Call(stub, &Stub::UnloadNetwork, unload);
  };
}

std::function<void()> Writing(Stub& stub, std::string file) {
  v1::CreateBufferRequest create;
  create.set_size(file.size());
  v1::WriteBufferRequest write;
  write.set_buffer(Call(stub, &Stub::CreateBuffer, create).buffer());
  write.set_data(std::move(file));
  return [&stub, write] { Call(stub, &Stub::WriteBuffer, write); };
}

void Repeat(const std::function<void()>& work) {
  std::puts("ready");
  std::fflush(stdout);
  std::getchar();
  int count = 0;
  {
    const std::jthread worker([&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); ++count) work();
    });
    while (std::getchar() != EOF) continue;
  }
  fmt::print("{{\"succeeded\": {}, \"failed\": 0, \"wrong\": 0}}\n", count);
}

}  // namespace
}  // namespace ethosu::bench

int main(int argc, char** argv) {
  using namespace ethosu::bench;
  if (argc != 4) {
    fmt::print(stderr, "usage: bench-bulk ADDRESS FILE load|write\n");
    return 1;
  }
  // What is measured is the delay that the daemon passes on, not this program's use of a core.
  const sched_param none{};
  sched_setscheduler(0, SCHED_IDLE, &none);
  const auto stub = Connect(argv[1]);
  std::ifstream file(argv[2], std::ios::binary);
  const auto make = std::string_view(argv[3]) == "load" ? Loading : Writing;
  Repeat(make(*stub, {std::istreambuf_iterator<char>(file), {}}));
}
