#include "backends/opencl/workload.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "common/integer_math.h"

namespace ethosu::opencl {
namespace {

constexpr std::string_view kDoing = "running a model";
// However small its kernels, a batch has no more.
constexpr int64_t kMaxBatchLaunches = 128;

// What is queued cannot be taken back. So work goes out in batches of about a millisecond, a long
// kernel in several pieces, and at most two batches are under way: the device never waits for us,
// and an interrupted run soon ends.
class GpuRunner final : public Runner {
 public:
  GpuRunner(const Device& device, const Executable& executable)
      : device_(device), api_(device.api()), executable_(executable) {}

  Status Prepare(MemoryBudget& budget) {
    ETHOSU_ASSIGN(arena_, device_.Allocate(executable_.arena_bytes, budget, "tensors on the GPU"));
    ETHOSU_ASSIGN(pinned_, device_.Pin(executable_.pinned_bytes, budget, "copies for the GPU"));
    ETHOSU_ASSIGN(reservation_,
                  budget.Reserve(executable_.launches.size() * kKernelBytes, "GPU kernels"));
    const std::array buffers = {arena_.memory.get(), executable_.constants.memory.get()};
    for (const Launch& launch : executable_.launches) {
      ETHOSU_ASSIGN(Handle<cl_kernel> kernel, CreateKernel(api_, launch.program));
      const auto set = [&](cl_uint index, size_t size, const void* value) {
        return Check(api_.SetKernelArg(kernel.get(), index, size, value), "preparing a kernel");
      };
      for (const cl_uint index : {0, 1}) ETHOSU_TRY(set(index, sizeof(cl_mem), &buffers[index]));
      ETHOSU_TRY(set(2, launch.arguments.size(), launch.arguments.data()));
      kernels_.push_back(std::move(kernel));
    }
    return {};
  }

  Result<Progress> Run(const WorkloadMemory& memory, RunContext& context) override {
    timed_ = context.profile != nullptr;
    Result<Progress> progress = Advance(memory, context);
    // Whatever happened, the device must be done with the caller's memory.
    const Status finished = Check(api_.Finish(queue()), kDoing);
    if (progress.ok() && !finished.ok()) progress = finished;
    if (timed_) AddTimes();
    events_.clear();
    if (progress.ok() && *progress == Progress::kYielded) return progress;
    if (progress.ok() && timed_)
      context.profile->insert(context.profile->end(), times_.begin(), times_.end());
    Abandon();
    return progress;
  }

  void Abandon() override {
    next_launch_ = 0;
    next_item_ = 0;
    times_.clear();
  }

 private:
  struct Event {
    Handle<cl_event> handle;
    size_t step = 0;
  };

  cl_command_queue queue() const { return device_.queue(timed_); }

  Result<Progress> Advance(const WorkloadMemory& memory, const RunContext& context) {
    if (next_launch_ == 0 && next_item_ == 0) ETHOSU_TRY(Upload(memory));
    int64_t batch_work = 0;
    cl_event earlier_batch = nullptr;
    while (next_launch_ < kernels_.size()) {
      const size_t items = NextPiece();
      batch_work += std::max(static_cast<int64_t>(items) * executable_.launches[next_launch_].work,
                             device_.traits().batch_work / kMaxBatchLaunches);
      const bool ends_batch = batch_work >= device_.traits().batch_work;
      ETHOSU_TRY(LaunchPiece(items, ends_batch));
      if (ends_batch) {
        ETHOSU_TRY(Check(api_.Flush(queue()), kDoing));
        if (earlier_batch != nullptr) ETHOSU_TRY(Await(earlier_batch));
        if (!timed_) events_.erase(events_.begin(), events_.end() - 1);
        earlier_batch = events_.back().handle.get();
        batch_work = 0;
      }
      if (context.should_yield() && next_launch_ < kernels_.size()) return Progress::kYielded;
    }
    ETHOSU_TRY(Download(memory));
    return Progress::kDone;
  }

  // How many work-items to launch: a batch's worth, but enough to fill the device.
  size_t NextPiece() const {
    const Launch& launch = executable_.launches[next_launch_];
    const DeviceTraits& traits = device_.traits();
    const int64_t items = std::max(traits.batch_work / launch.work, traits.busy_items);
    return std::min<size_t>(RoundUp(items, traits.group_size()), launch.work_items - next_item_);
  }

  Status LaunchPiece(size_t items, bool awaited) {
    const Launch& launch = executable_.launches[next_launch_];
    const size_t group = device_.traits().group_size();
    ETHOSU_TRY(Enqueue(launch.step, awaited, api_.EnqueueNDRangeKernel,
                       kernels_[next_launch_].get(), 1, &next_item_, &items, &group));
    next_item_ += items;
    if (next_item_ == launch.work_items) {
      ++next_launch_;
      next_item_ = 0;
    }
    return {};
  }

  // The host memory that the device copies `tensor` from or to.
  std::byte* Via(const Transfer& transfer, std::byte* tensor) const {
    return transfer.pinned ? pinned_.data.get() + *transfer.pinned : tensor;
  }

  Status Upload(const WorkloadMemory& memory) {
    for (const Transfer& upload : executable_.uploads) {
      std::byte* input = memory.inputs[upload.index];
      if (upload.pinned) std::memcpy(Via(upload, input), input, upload.bytes);
      ETHOSU_TRY(Enqueue(0, false, api_.EnqueueWriteBuffer, arena_.memory.get(), CL_FALSE,
                         upload.address, upload.bytes, Via(upload, input)));
    }
    return {};
  }

  Status Download(const WorkloadMemory& memory) {
    for (const Transfer& download : executable_.downloads) {
      const bool constant = download.address < 0;
      // Only an event, and not the end of the queue, tells of a fault on the device.
      const bool last = &download == &executable_.downloads.back();
      ETHOSU_TRY(Enqueue(executable_.steps.size() - 1, last, api_.EnqueueReadBuffer,
                         (constant ? executable_.constants : arena_).memory.get(), CL_FALSE,
                         constant ? ~download.address : download.address, download.bytes,
                         Via(download, memory.outputs[download.index])));
      if (last) ETHOSU_TRY(Await(events_.back().handle.get()));
    }
    for (const Transfer& download : executable_.downloads) {
      std::byte* output = memory.outputs[download.index];
      if (download.pinned) std::memcpy(output, Via(download, output), download.bytes);
    }
    return {};
  }

  // Keeps the command's event if it will be awaited or timed.
  template <class Command, class... Operands>
  Status Enqueue(size_t step, bool awaited, Command command, Operands... operands) {
    cl_event event = nullptr;
    ETHOSU_TRY(Check(
        command(queue(), operands..., 0, nullptr, awaited || timed_ ? &event : nullptr), kDoing));
    if (event != nullptr) events_.push_back({{event, {api_.ReleaseEvent}}, step});
    return {};
  }

  Status Await(cl_event event) const { return Check(api_.WaitForEvents(1, &event), kDoing); }

  void AddTimes() {
    if (times_.empty()) times_ = executable_.steps;
    for (const Event& event : events_) {
      const auto read = [&](cl_profiling_info which) {
        cl_ulong time = 0;
        api_.GetEventProfilingInfo(event.handle.get(), which, sizeof time, &time, nullptr);
        return std::chrono::nanoseconds(time);
      };
      times_[event.step].time += read(CL_PROFILING_COMMAND_END) - read(CL_PROFILING_COMMAND_START);
    }
  }

  const Device& device_;
  const Api& api_;
  const Executable& executable_;
  DeviceBuffer arena_;
  PinnedMemory pinned_;
  Reservation reservation_;
  std::vector<Handle<cl_kernel>> kernels_;  // One for each launch, with its arguments set.

  size_t next_launch_ = 0;
  size_t next_item_ = 0;
  bool timed_ = false;
  std::vector<Event> events_;
  std::vector<StepTime> times_;
};

class GpuWorkload final : public Workload {
 public:
  GpuWorkload(const Device& device, Executable executable)
      : device_(device), executable_(std::move(executable)) {}

  Processor processor() const override { return Processor::kGpu; }
  size_t scratch_bytes() const override { return 0; }

  Result<std::unique_ptr<Runner>> CreateRunner(MemoryBudget& budget) const override {
    auto runner = std::make_unique<GpuRunner>(device_, executable_);
    ETHOSU_TRY(runner->Prepare(budget));
    return runner;
  }

 private:
  const Device& device_;
  const Executable executable_;
};

}  // namespace

std::unique_ptr<Workload> CreateWorkload(const Device& device, Executable executable) {
  return std::make_unique<GpuWorkload>(device, std::move(executable));
}

}  // namespace ethosu::opencl
