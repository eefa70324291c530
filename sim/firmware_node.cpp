// Arm's and NXP's drivers. A request that they do not know, or cannot read, returns 0.
#include <algorithm>
#include <array>
#include <cerrno>

#include "graph/npu/little_endian.h"
#include "sim/drivers.h"
#include "sim/firmware_requests.h"

namespace ethosu::sim {
namespace {

using hal::Interface;
using namespace requests;

struct Driver {
  Kernel& kernel;
  Firmware& firmware;

  Interface interface() const { return kernel.options.kernel; }
  bool invokes() const { return interface() == Interface::kNxpInvoke; }
  bool repaired() const { return kernel.options.repaired; }
  const Dialect& dialect() const { return kDialects[static_cast<int>(interface())]; }
  size_t buffer_limit() const { return repaired() ? kListLength : dialect().real_buffer_limit; }

  int CheckChannel() const {
    return firmware.reachable() ? 0 : kernel.Harm("a message was sent through a null channel");
  }
};

class BufferFile final : public File {
 public:
  explicit BufferFile(std::shared_ptr<DeviceMemory> memory) : memory_(std::move(memory)) {}

  int backing_fd() override { return memory_->fd(); }
  std::shared_ptr<DeviceMemory> MemoryAt(uint64_t offset) override {
    return offset == 0 ? memory_ : nullptr;
  }

  int Ioctl(uint32_t request, uint64_t address, Process& caller) override {
    Structure window(8);
    if (request == kBufferSet && window.ReadFrom(caller, address)) {
      return SetWindow(window.U32(0), window.U32(4));
    }
    if (request != kBufferGet) return 0;
    window.SetU32(0, offset_);
    window.SetU32(4, size_);
    window.WriteTo(caller, address);
    return 0;
  }

  const DeviceMemory& memory() const { return *memory_; }
  std::span<std::byte> window() const { return memory_->npu_view().subspan(offset_, size_); }
  std::span<std::byte> room() const { return memory_->npu_view().subspan(offset_ + size_); }
  bool Append(size_t bytes) { return SetWindow(offset_, size_ + bytes) == 0; }
  void WriteBack() const { memory_->WriteBack(0, memory_->size()); }

 private:
  int SetWindow(uint64_t offset, uint64_t size) {
    if (offset + size > memory_->size()) return -EINVAL;
    offset_ = offset;
    size_ = size;
    return 0;
  }

  std::shared_ptr<DeviceMemory> memory_;
  size_t offset_ = 0;
  size_t size_ = 0;
};

using Buffers = std::vector<std::shared_ptr<BufferFile>>;

std::shared_ptr<BufferFile> FindBuffer(Process& caller, uint32_t fd) {
  return std::dynamic_pointer_cast<BufferFile>(caller.Find(static_cast<int>(fd)));
}

bool FindBuffers(Process& caller, const Structure& created, size_t list, Buffers& buffers) {
  for (uint32_t i = 0; i < created.U32(list); ++i) {
    buffers.push_back(FindBuffer(caller, created.U32(list + 4 + 4 * i)));
    if (!buffers.back()) return false;
  }
  return true;
}

struct Network : NetworkMemo {
  std::shared_ptr<BufferFile> buffer;  // Null for one that is built into the firmware.
};

class InferenceFile final : public File, public std::enable_shared_from_this<InferenceFile> {
 public:
  InferenceFile(Driver driver, Structure created, std::shared_ptr<Network> network, Buffers inputs,
                Buffers outputs)
      : driver_(driver),
        created_(std::move(created)),
        network_(std::move(network)),
        inputs_(std::move(inputs)),
        outputs_(std::move(outputs)) {}

  int Ioctl(uint32_t request, uint64_t address, Process& caller) override {
    if (request == driver_.dialect().inference_status) return Result().WriteTo(caller, address);
    if (request == kCancel) return Cancel(address, caller);
    if (request != kInvoke || !driver_.invokes()) return 0;
    Structure ignored = Structure::Of(request);
    if (!ignored.ReadFrom(caller, address)) return 48;  // The bytes that it could not copy.
    const int error = PrepareToSend();
    if (error == 0) Send();
    return error;
  }

  void OnReadable() override {
    if (!driver_.invokes() || MaintainCache(kOutputRanges, &DeviceMemory::Invalidate) < 0) return;
    for (const auto& output : outputs_) output->memory().Invalidate(0, output->memory().size());
  }

  int PrepareToSend() const {
    Kernel& kernel = driver_.kernel;
    if (std::max(inputs_.size(), outputs_.size()) > driver_.buffer_limit()) {
      return kernel.Harm("more than four buffers overran the driver's stack");
    }
    if (!network_->buffer) return kernel.Harm("the firmware took a network's index for an address");
    if (driver_.invokes() && inputs_.empty()) return kernel.Harm("INVOKE used a null arena");
    if (pending_) return kernel.Harm("INVOKE during a run gave two jobs one record");
    if (const int error = driver_.CheckChannel()) return error;
    return driver_.invokes() ? MaintainCache(kInputRanges, &DeviceMemory::WriteBack) : 0;
  }

  void Send() {
    auto message = std::make_shared<InferenceMessage>();
    message->network = network_->buffer->window();
    message->memo = network_;
    message->counters = Counters();
    for (const auto& input : inputs_) message->inputs.push_back(input->window());
    for (const auto& output : outputs_) message->outputs.push_back(output->room());
    message->operator_mode =
        IsNxp(driver_.interface()) && created_.U32(driver_.dialect().mode) == 1;
    if (driver_.invokes()) {
      message->constants_offset = created_.U32(kMemoryLayout);
      message->arena_offset = created_.U32(kMemoryLayout + 4);
    }
    // Closing the descriptor does not cancel: the job keeps its buffers until it is answered.
    message->reply = [self = shared_from_this()](const auto&... reply) { self->OnReply(reply...); };
    status_ = kRunning;
    pending_ = message.get();
    driver_.firmware.Run(std::move(message));
    if (pending_) SetReadable(false);
  }

 private:
  // Only 8 bits of an event reach the firmware.
  hal::CounterChoice Counters() const {
    const Dialect& dialect = driver_.dialect();
    hal::CounterChoice choice = {created_.U32(dialect.counters + 4 * dialect.counter_slots) != 0};
    for (size_t slot = 0; slot < dialect.counter_slots; ++slot) {
      choice.events.push_back(created_.U32(dialect.counters + 4 * slot) & UINT8_MAX);
    }
    return choice;
  }

  int MaintainCache(size_t ranges, void (DeviceMemory::*maintain)(size_t, size_t) const) const {
    const DeviceMemory& arena = inputs_.front()->memory();
    if (created_.U32(ranges) > kListLength) return driver_.kernel.Harm("too many cache ranges");
    for (uint32_t i = 0; i < created_.U32(ranges); ++i) {
      const uint64_t offset = created_.U32(ranges + 4 + 4 * i);
      const uint64_t size = created_.U32(ranges + 68 + 4 * i);
      if (offset + size > arena.size()) return driver_.kernel.Harm("a cache range left the arena");
      (arena.*maintain)(offset, size);
    }
    return 0;
  }

  void OnReply(Outcome outcome, const hal::Counts& counts, const InferenceMessage& message) {
    constexpr std::array kByOutcome = {kOk, kError, kRejected, kAborted};
    status_ = kByOutcome[static_cast<int>(outcome)];
    for (size_t i = 0; outcome == Outcome::kOk && i < outputs_.size(); ++i) {
      if (!outputs_[i]->Append(message.outputs[i].size())) status_ = kError;
    }
    if (status_ == kOk) counts_ = counts;
    pending_ = nullptr;
    SetReadable(true);
  }

  Structure Result() const {
    const Dialect& dialect = driver_.dialect();
    Structure result = Structure::Of(dialect.inference_status);
    result.SetU32(0, status_);
    const hal::CounterChoice counters = Counters();
    for (size_t slot = 0; slot < dialect.counter_slots; ++slot) {
      result.SetU32(4 + 4 * slot, counters.events[slot]);
      result.SetU32(dialect.counts + 4 * slot, counts_.events[slot]);
    }
    result.SetU32(4 + 4 * dialect.counter_slots, counters.cycles ? 1 : 0);
    result.SetU64(dialect.cycles, counts_.cycles);
    return result;
  }

  int Cancel(uint64_t address, Process& caller) {
    Structure outcome(4);
    outcome.SetU32(0, kError);
    if (pending_) {
      if (IsNxp(driver_.interface()) && !driver_.repaired()) {
        return driver_.kernel.Harm("a cancel's reply was applied to a record of another type");
      }
      status_ = kAborting;
      if (const int error = driver_.firmware.Cancel(*pending_)) return error;
      if (status_ != kOk) outcome.SetU32(0, kOk);
    }
    return outcome.WriteTo(caller, address);
  }

  Driver driver_;
  Structure created_;
  std::shared_ptr<Network> network_;
  Buffers inputs_;
  Buffers outputs_;
  JobStatus status_ = kError;
  hal::Counts counts_;
  const InferenceMessage* pending_ = nullptr;
};

class NetworkFile final : public File {
 public:
  NetworkFile(Driver driver, std::shared_ptr<BufferFile> buffer) : driver_(driver) {
    network_->buffer = std::move(buffer);
  }

  int Ioctl(uint32_t request, uint64_t address, Process& caller) override {
    if (request == driver_.dialect().network_info) return Describe(address, caller);
    Structure created = Structure::Of(request);
    if (request != driver_.dialect().inference_create || !created.ReadFrom(caller, address))
      return 0;
    if (std::max(created.U32(kInputList), created.U32(kOutputList)) > kListLength) return -EFAULT;
    Buffers inputs;
    Buffers outputs;
    if (!FindBuffers(caller, created, kInputList, inputs) ||
        !FindBuffers(caller, created, kOutputList, outputs)) {
      return -EINVAL;
    }
    const auto inference =
        std::make_shared<InferenceFile>(driver_, std::move(created), network_, inputs, outputs);
    return driver_.invokes() ? Prepare(inference, inputs, caller) : Start(inference, caller);
  }

 private:
  int Describe(uint64_t address, Process& caller) const {
    if (const int error = driver_.CheckChannel()) return error;
    if (!network_->buffer) return -EBADF;
    const auto model = driver_.firmware.Describe(network_->buffer->window(), *network_);
    if (!model.ok()) return -EBADF;
    if (std::max(model->inputs.size(), model->outputs.size()) > driver_.buffer_limit()) {
      return -ENFILE;
    }
    if (model->text.size() >= kDescriptionBytes && !driver_.repaired()) return -E2BIG;
    Structure info = Structure::Of(driver_.dialect().network_info);
    WriteNetworkInfo(*model, driver_.interface(), info);
    return info.WriteTo(caller, address);
  }

  int Prepare(const std::shared_ptr<File>& inference, const Buffers& inputs,
              Process& caller) const {
    if (!network_->buffer)
      return driver_.kernel.Harm("INFERENCE_CREATE used a null network buffer");
    network_->buffer->WriteBack();
    for (const auto& input : inputs) input->WriteBack();
    return caller.Install(inference);
  }

  int Start(const std::shared_ptr<InferenceFile>& inference, Process& caller) const {
    if (const int error = inference->PrepareToSend()) return error;
    // A call that is made again must not have started its job the first time.
    if (!caller.interruptible()) inference->Send();
    const int fd = caller.Install(inference);
    if (caller.interruptible() && fd >= 0) inference->Send();
    if (fd < 0 && !driver_.repaired()) {
      driver_.kernel.Harm("a running job's record was freed for want of a descriptor");
    }
    return fd;
  }

  Driver driver_;
  std::shared_ptr<Network> network_ = std::make_shared<Network>();
};

class NodeFile final : public File {
 public:
  explicit NodeFile(Driver driver) : driver_(driver) {}

  int Ioctl(uint32_t request, uint64_t address, Process& caller) override {
    if (request == kPing || request == kVersion) return driver_.CheckChannel();
    if (request == kCapabilities) return Capabilities(address, caller);
    if (request != kBufferCreate && request != kNetworkCreate) return 0;
    Structure argument = Structure::Of(request);
    if (!argument.ReadFrom(caller, address)) return 0;
    return request == kBufferCreate ? CreateBuffer(argument.U32(0), caller)
                                    : CreateNetwork(argument.U32(0), argument.U32(4), caller);
  }

 private:
  int Capabilities(uint64_t address, Process& caller) const {
    if (const int error = driver_.CheckChannel()) return error;
    if (const int error = driver_.firmware.Answer()) return error;
    const npu::Target& target = driver_.kernel.options.target;
    const uint32_t id = Silicon::Id(target);
    const uint32_t config = target.config_word();
    using npu::Bits;
    const std::array<uint32_t, 13> fields = {Bits(id, 0, 4),
                                             Bits(id, 4, 4),
                                             Bits(id, 8, 4),
                                             Bits(id, 12, 4),
                                             Bits(id, 16, 4),
                                             Bits(id, 20, 8),
                                             Bits(id, 28, 4),
                                             Bits(config, 0, 4),
                                             Bits(config, 4, 4),
                                             Bits(config, 27, 1),
                                             /* The driver is 0.16.0. */ 0,
                                             16,
                                             0};
    return caller.Write(address, std::as_bytes(std::span(fields))) ? 0 : -EFAULT;
  }

  int CreateBuffer(uint32_t capacity, Process& caller) const {
    if (capacity == 0) return -EINVAL;
    const bool cached = driver_.invokes() && !driver_.repaired();
    auto memory = DeviceMemory::Allocate(*driver_.kernel.pool, capacity, cached);
    return memory ? caller.Install(std::make_shared<BufferFile>(std::move(memory))) : -ENOMEM;
  }

  int CreateNetwork(uint32_t type, uint32_t fd, Process& caller) const {
    std::shared_ptr<BufferFile> buffer;
    if (type == 1) {
      buffer = FindBuffer(caller, fd);
      if (!buffer) return -EINVAL;
      if (driver_.invokes()) buffer->WriteBack();
    }
    return caller.Install(std::make_shared<NetworkFile>(driver_, std::move(buffer)));
  }

  Driver driver_;
};

}  // namespace

std::shared_ptr<File> OpenFirmwareNode(Kernel& kernel, Firmware& firmware) {
  firmware.Boot();
  return std::make_shared<NodeFile>(Driver{kernel, firmware});
}

}  // namespace ethosu::sim
