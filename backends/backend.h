// The interface between the runtime and the things that compute.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "backends/run_context.h"
#include "common/memory_budget.h"
#include "graph/model.h"
#include "ops/operation.h"

namespace ethosu {

struct PreparedNode {
  Node node;
  ops::Operation operation;
};

// Nodes that one backend took, in order of execution. All shapes are final.
struct Subgraph {
  std::span<const Tensor> tensors;  // The whole graph's.
  std::vector<const PreparedNode*> nodes;
  // What the nodes read but do not make: constants and variables too.
  std::vector<TensorId> inputs;
  // What they make for others. A workload keeps its other results in its scratch memory.
  std::vector<TensorId> outputs;
};

// Every tensor that is not a constant, and scratch memory, starts on a multiple of this, and so
// many bytes after its end can be read (never written).
inline constexpr size_t kTensorAlignment = 64;

// The memory of one run. It stays in place until the run ends or is abandoned.
struct WorkloadMemory {
  std::span<std::byte* const> inputs;  // In the order of the subgraph's.
  std::span<std::byte* const> outputs;
  std::byte* scratch = nullptr;  // Other workloads of the instance use it between runs.
};

// One instance's use of a workload: its place in a run, and whatever it holds on a device.
class Runner {
 public:
  virtual ~Runner() = default;
  // Starts a run, or resumes one that yielded; always makes some progress. After kDone or a
  // failure the next call starts afresh. A run on a device blocks until that is done.
  virtual Result<Progress> Run(const WorkloadMemory& memory, RunContext& context) = 0;
  // Forgets a run that yielded.
  virtual void Abandon() {}
};

// A compiled subgraph. Immutable, shared by all instances of a plan, and outlives its runners.
class Workload {
 public:
  virtual ~Workload() = default;
  virtual Processor processor() const { return Processor::kCpu; }
  virtual size_t scratch_bytes() const = 0;
  virtual Result<std::unique_ptr<Runner>> CreateRunner(MemoryBudget& budget) const = 0;
};

struct CompileOptions {
  MemoryBudget& budget;  // For what the workload holds, such as packed weights.
  int threads = 1;       // No run's team is larger.
};

// Thread-safe, and outlives its workloads.
class Backend {
 public:
  virtual ~Backend() = default;
  virtual std::string_view name() const = 0;
  // Whether it gains from getting neighbouring nodes together. If not, it gets one at a time.
  virtual bool fuses() const { return false; }
  // A refusal's message is the reason that the client sees. Here and in Compile, kUnimplemented
  // offers the nodes to the next backend; any other failure ends the load.
  virtual Status Supports(const PreparedNode& node, std::span<const Tensor> tensors) const = 0;
  // The nodes and tensors that `part` points to outlive the workload.
  virtual Result<std::unique_ptr<Workload>> Compile(const Subgraph& part,
                                                    const CompileOptions& options) const = 0;
};

}  // namespace ethosu
