// A node as the device will compute it.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "backends/backend.h"
#include "backends/opencl/arguments.h"
#include "backends/opencl/constant_pool.h"
#include "backends/opencl/device_traits.h"

namespace ethosu::opencl {

// One kernel, before its source is put together.
struct Kernel {
  std::string_view body;    // One of sources.h.
  bool needs_head = false;  // The body uses head.cl.
  std::string macros;       // Each combination is another program to build.
  Arguments arguments;
  int items = 0;
  int slice_bits = 0;     // Each item takes 2^slice_bits work-items.
  int64_t item_work = 1;  // About how many multiply-adds an item is worth.

  template <class Value>
  void Define(std::string_view name, const Value& value) {
    macros += fmt::format("#define {} {}\n", name, value);
  }
  void Define(std::string_view name, bool value) { Define(name, int{value}); }
};

// What a layer is given to make its kernels.
struct Site {
  const DeviceTraits& device;
  ConstantPool& constants;
  std::vector<Address> inputs;   // In the order of Layer::inputs.
  std::vector<Address> outputs;  // Only a Standalone layer has these.
};

// The output has the memory of the input.
struct Alias {};

// An element-wise operator. Its inputs broadcast.
struct Stage {
  // In OpenCL C, on quads. {a} and {b} are the inputs, {p} is the prefix of the arguments' names,
  // and {table} is the table's address.
  std::string_view expression;
  Arguments arguments;
  std::function<Result<Address>(ConstantPool&)> table;
};

// A kernel that hands each quad of the output to the stages that follow.
struct Head {
  std::function<Result<Kernel>(const Site&)> make;
};

// Kernels that write the outputs themselves.
struct Standalone {
  std::function<Result<std::vector<Kernel>>(const Site&)> make;
};

struct Layer {
  std::vector<TensorId> inputs;  // Those that the device reads.
  std::variant<Alias, Stage, Head, Standalone> form;
};

// Cheap, and also the check of support: packing waits until the form's functions are called. They
// point into `node` and `tensors`. Heads and stages read and write only bytes and float32.
Result<Layer> Lower(const PreparedNode& node, std::span<const Tensor> tensors);

}  // namespace ethosu::opencl
