// The parts of LiteRT's C interface that a delegate uses. The layouts are those of releases from
// 2.14 on. A structure that only LiteRT makes stops after the last member that we need.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace ethosu::delegate::litert {

enum class Outcome : int { kOk, kError };

inline constexpr int kOmittedTensor = -1;
inline constexpr int32_t kCustomOperator = 32;
inline constexpr int32_t kCallOnceOperator = 129;

// The numbers follow the count.
struct IntArray {
  int count;

  std::span<int> items() { return {&count + 1, static_cast<size_t>(count)}; }
};

enum class Storage : int { kNone, kConstant, kArena };

struct Tensor {
  int type;
  std::byte* data;
  IntArray* shape;
  float scale;
  int32_t zero_point;
  Storage storage;
  size_t bytes;
  const void* file;
  const char* name;  // Null for one that a kernel has added.
  void* delegate;
  int buffer_handle;
  bool stale;
  bool variable;
  struct {
    int kind;
    void* parameters;
  } quantization;
  void* sparsity;
  const IntArray* open_shape;
};

struct Delegate;

struct Node {
  IntArray* inputs;
  IntArray* outputs;
  IntArray* intermediates;
  IntArray* temporaries;
  void* kernel_data;  // What Operator::create returned.
  void* builtin_options;
  const void* custom_options;
  int custom_options_bytes;
  Delegate* delegate;
  bool has_side_effects;  // Partitioning keeps such nodes in their order.
};

// What Operator::create gets for a group of nodes that one kernel replaces.
struct Partition {
  Delegate* delegate;
  IntArray* nodes;
  IntArray* inputs;
  IntArray* outputs;
};

struct Context;

// The part of a Registration that all releases have.
struct Operator {
  void* (*create)(Context*, const char* partition, size_t);
  void (*destroy)(Context*, void* kernel_data);
  Outcome (*prepare)(Context*, Node*);
  Outcome (*invoke)(Context*, Node*);
  void* describe_for_profile;
  int32_t builtin_code;
  const char* custom_name;
  int version;
};

struct Registration {
  Operator op;
  void* opaque_operator;
  void* asynchronous_kernel;
  uint64_t in_place;
};

// One subgraph.
struct Context {
  size_t tensor_count;
  // The array lasts until the next call.
  Outcome (*get_plan)(Context*, IntArray** nodes);
  Tensor* tensors;
  void* subgraph;
  void* resize_tensor;
  void (*report)(Context*, const char* format, ...);
  void* add_tensors;
  Outcome (*get_node)(Context*, int index, Node**, Operator**);
  Outcome (*replace_nodes)(Context*, Registration, const IntArray* nodes, Delegate*);
  int threads;
  void* external_context_calls[2];
  bool allows_float16;
  void* profiler;
  void* other_calls[8];
  Outcome (*get_metadata)(const Context*, const char* name, const char** data, size_t* bytes);
  Outcome (*acquire_subgraph)(Context*, int index, Context** acquired);
  Outcome (*release_subgraph)(Context*, int index);
};

// Without it LiteRT prepares the `ethos-u` nodes before it asks the delegate, and cannot.
inline constexpr int64_t kAllowsDynamicTensors = 1;

struct Delegate {
  void* data;
  Outcome (*take_nodes)(Context*, Delegate*);
  void* buffer_handle_calls[3];
  int64_t flags;
  void* opaque_builder;
};

static_assert(sizeof(void*) != 8 || (sizeof(Tensor) == 112 && sizeof(Registration) == 88 &&
                                     offsetof(Context, get_metadata) == 176));

using ReportError = void (*)(const char* message);

}  // namespace ethosu::delegate::litert

// What LiteRT looks for in an external delegate. `report` may be null.
extern "C" {
ethosu::delegate::litert::Delegate* tflite_plugin_create_delegate(
    const char* const* keys, const char* const* values, size_t count,
    ethosu::delegate::litert::ReportError report);
void tflite_plugin_destroy_delegate(ethosu::delegate::litert::Delegate* delegate);
}
