#include "tests/client/rig.h"

#include <poll.h>

#include <thread>

#include "tests/support/model_builder.h"

namespace ethosu::testing {

SharedBytes SumAndDifference(int size) {
  ModelBuilder model;
  const TensorType type{DType::kFloat32, {size}};
  const TensorId a = model.Input(type, "a", {kOpenDimension});
  const TensorId b = model.Input(type, "b", {kOpenDimension});
  model.Output(model.Add("ADD", {a, b}, type));
  model.Output(model.Add("SUB", {a, b}, type));
  return model.Build();
}

void AddLoop(ModelBuilder& model) {
  const TensorType flag{DType::kBool, {1}};
  model.Output(model.Add("WHILE", {model.Input(flag)}, flag,
                         "WhileOptions{cond_subgraph_index: 1, body_subgraph_index: 2}"));
  for (int graph = 1; graph <= 2; ++graph) {
    model.BeginGraph();
    const TensorId value = model.Input(flag);
    model.Output(model.Add("LOGICAL_OR", {value, value}, flag));
  }
}

SharedBytes Loop() {
  ModelBuilder model;
  AddLoop(model);
  return model.Build();
}

SharedBytes Recurrence() {
  ModelBuilder model;
  const TensorType one{DType::kFloat32, {1, 1}};
  const std::vector<TensorId> inputs = {model.Input(one), model.Constant(one, Floats{1}),
                                        model.Constant(one, Floats{2}),
                                        model.Constant({DType::kFloat32, {1}}, Floats{0}),
                                        model.AddTensor({.type = one, .variable = true})};
  model.Output(model.Add("RNN", inputs, one, "RNNOptions{fused_activation_function: NONE}"));
  return model.Build();
}

Floats Values(const Inference& inference, size_t output) {
  const std::span<const float> values = inference.output(output).as<float>();
  return {values.begin(), values.end()};
}

Floats Values(const Buffer& buffer) {
  Floats values(buffer.size() / sizeof(float));
  buffer.read(std::as_writable_bytes(std::span(values)));
  return values;
}

void Fill(const Buffer& buffer, const Floats& values) {
  buffer.write(std::as_bytes(std::span(values)));
}

void CheckThrows(const std::function<void()>& action, ErrorCode code, std::string_view text) {
  try {
    action();
    FAIL("nothing was thrown");
  } catch (const Error& error) {
    CheckFails(Status(static_cast<Code>(error.code()), error.what()), static_cast<Code>(code),
               text);
  }
}

bool Readable(int fd, int timeout_ms) {
  pollfd watched{fd, POLLIN};
  return ::poll(&watched, 1, timeout_ms) == 1;
}

void WaitUntil(const std::function<bool()>& condition) {
  while (!condition()) std::this_thread::sleep_for(1ms);
}

}  // namespace ethosu::testing
