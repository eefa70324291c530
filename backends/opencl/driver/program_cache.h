#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

#include "backends/opencl/driver/binary_store.h"
#include "backends/opencl/driver/device.h"

namespace ethosu::opencl {

// A built program. Its one kernel is named `run`.
using Program = std::shared_ptr<std::remove_pointer_t<cl_program>>;

Result<Handle<cl_kernel>> CreateKernel(const Api& api, const Program& program);

// Builds each source once. Thread-safe.
class ProgramCache {
 public:
  ProgramCache(const Device& device, BinaryStore store)
      : device_(device), store_(std::move(store)) {}

  // If the driver cannot build or launch it, that is kUnimplemented, with the start of its log.
  Result<Program> Get(const std::string& source);

 private:
  Result<Program> FromStoreOrSource(const std::string& source) const;
  Result<Program> FromBinary(std::string_view binary) const;
  Result<Program> FromSource(const std::string& source) const;
  Result<Program> Build(Handle<cl_program> created) const;
  std::string BinaryOf(const Program& program) const;

  const Device& device_;
  const BinaryStore store_;
  std::mutex mutex_;
  std::unordered_map<std::string, Program> programs_;
};

}  // namespace ethosu::opencl
