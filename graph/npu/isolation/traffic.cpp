#include "graph/npu/isolation/traffic.h"

#include <span>

#include "common/integer_math.h"

namespace ethosu::npu {

Traffic FindTraffic(const Job& job, const Program& program, int region) {
  enum Mark : uint8_t { kNeeded = 1, kWritten = 2 };
  std::vector<uint8_t> marks(RoundUp<size_t>(job.region_bytes[region], kDmaAlignment));
  const auto read = [&](int64_t address, int64_t bytes) {
    if (address == kFilled) return;
    for (uint8_t& mark : std::span(marks).subspan(address, bytes)) mark |= mark == 0 ? kNeeded : 0;
  };
  const auto write = [&](int64_t address, int64_t bytes) {
    for (uint8_t& mark : std::span(marks).subspan(address, bytes)) mark |= kWritten;
  };
  // A DMA of an input may run on to the end of its last 16 bytes, which nothing needs.
  for (const Placement& input : job.inputs) {
    const auto begin = static_cast<int64_t>(input.offset);
    if (input.region == region)
      write(begin, RoundUp<int64_t>(begin + input.bytes, kDmaAlignment) - begin);
  }
  for (const Operation& operation : program.operations) {
    for (size_t i = 0; i < operation.inputs.size(); ++i) {
      if (operation.inputs[i].region == region)
        ForEachRun(operation.inputs[i], operation.layer.inputs[i], read);
    }
    if (operation.output.region == region)
      ForEachRun(operation.output, operation.layer.output, write);
  }
  for (const Placement& output : job.outputs) {
    if (output.region == region)
      read(static_cast<int64_t>(output.offset), static_cast<int64_t>(output.bytes));
  }
  const auto marked = [&](Mark mark) {
    return FindRanges(std::ssize(marks), 0, [&](int64_t i) { return (marks[i] & mark) != 0; });
  };
  return {marked(kWritten), marked(kNeeded)};
}

}  // namespace ethosu::npu
