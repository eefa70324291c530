// The interface between ethosud and a backend in a shared object. It is C99, and needs no library.
//
// A plug-in is a file NAME.so in one of the daemon's plug-in folders, which defines
// `ethosu_plugin`. It runs inside the daemon. Its functions are called from many threads at once,
// and must not throw.
//
// A new minor version only adds members at the end of EthosuPlugin, EthosuGraph, EthosuBuild and
// EthosuRun. The daemon takes a plug-in of its own major version, and of its minor one or below.
#ifndef ETHOSU_PLUGIN_H
#define ETHOSU_PLUGIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { kEthosuPluginMajor = 1, kEthosuPluginMinor = 0 };

// Text that ends in a zero, of at most this many bytes in all.
enum { kEthosuMessageSize = 256 };

typedef enum {
  kEthosuOk = 0,
  kEthosuRefused = 1,  // From `supports` or `compile`: the next backend gets the nodes.
  kEthosuFailed = 2,   // The load, or the inference, fails.
  kEthosuYielded = 3,  // From `run`: it has more to do.
} EthosuStatus;

// Dense, row-major, and in the machine's byte order.
typedef struct {
  const char* type;  // Such as "int8" or "float32".
  size_t rank;
  const int32_t* shape;
  size_t byte_size;
  // real value = scale * (stored value - zero point). There are none if it is not quantised, one
  // for the whole tensor, or one for each index of `axis`.
  size_t scale_count;
  const float* scales;
  const int32_t* zero_points;
  int32_t axis;
  const void* constant;  // The elements if the model fixes them, and otherwise null.
} EthosuTensor;

// An operator whose shapes and settings the daemon has checked.
typedef struct {
  const char* op;  // As the file's schema names it, such as "MAX_POOL_2D".
  // Indices of the graph's tensors. An optional input that is left out is -1.
  size_t input_count;
  const int32_t* inputs;
  size_t output_count;
  const int32_t* outputs;
  const void* attributes;  // For the graph's functions.
} EthosuNode;

typedef struct {
  size_t tensor_count;
  const EthosuTensor* tensors;
  size_t node_count;
  const EthosuNode* nodes;  // In the order of execution.
  // A node's setting, by its name in the schema. Booleans and enumerations are integers.
  int32_t (*int_attribute)(const EthosuNode* node, const char* name, int32_t fallback);
  float (*float_attribute)(const EthosuNode* node, const char* name, float fallback);
  // Writes up to `capacity` items of a list, and returns its whole length.
  size_t (*list_attribute)(const EthosuNode* node, const char* name, int32_t* items,
                           size_t capacity);
} EthosuGraph;

typedef struct EthosuBuild {
  // For each of the graph's tensors, whether the daemon gives its memory to each run. The others
  // are ignored by their node, or pass between these nodes alone: the workload keeps those itself.
  const bool* bound;
  // Charges memory that the workload will hold to the client's quota. Call it before allocating,
  // and fail if it returns false.
  bool (*reserve)(struct EthosuBuild* build, size_t bytes);
  // The plug-in sets these.
  void* workload;
  size_t scratch_bytes;  // What each run needs for itself.
} EthosuBuild;

typedef struct EthosuRun {
  // For each of the graph's tensors, its memory if it is bound. No output overlaps an input.
  void* const* tensors;
  void* scratch;  // Aligned to 64 bytes. It lasts until the run ends.
  // Zero when a run starts. A run that yields notes here where to resume.
  uint64_t position;
  // True once a deadline, a cancellation or more urgent work waits. Ask about every 250
  // microseconds, and yield after some progress. A run that yielded may never be resumed.
  bool (*should_yield)(const struct EthosuRun* run);
} EthosuRun;

// A function that refuses or fails writes why into `message`, for the client to read.
typedef struct {
  uint32_t major;
  uint32_t minor;
  const char* description;  // One line, for `ethosu-cli info`.
  // Whether `compile` gets neighbouring nodes together. If not, it gets one at a time.
  bool fuses;
  // Judges a graph of one node. Take it only if you give the `ref` backend's integer results.
  EthosuStatus (*supports)(const EthosuGraph* graph, char* message);
  // All nodes have passed `supports`. The graph lasts as long as the workload.
  EthosuStatus (*compile)(const EthosuGraph* graph, EthosuBuild* build, char* message);
  // Several runs of one workload may go on at once.
  EthosuStatus (*run)(const void* workload, EthosuRun* run, char* message);
  // Called once for each `compile` that succeeded.
  void (*destroy)(void* workload);
} EthosuPlugin;

extern __attribute__((visibility("default"))) const EthosuPlugin ethosu_plugin;

#ifdef __cplusplus
}
#endif

#endif
