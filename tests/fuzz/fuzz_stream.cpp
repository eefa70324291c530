// A libFuzzer target: decodes, proves and lists any command stream, and recovers its layers.
//
// An input is a Header, a Place for each input and output, the constants, and the stream.
#include <algorithm>

#include "graph/npu/dataflow/dataflow.h"
#include "graph/npu/listing.h"
#include "tests/fuzz/fuzz.h"

namespace ethosu::fuzz {
namespace {

// tests/fuzz/seeds.py writes these.
struct Header {
  uint32_t config_word;
  uint32_t scratch_bytes;
  uint32_t fast_scratch_bytes;
  uint16_t constants_bytes;
  uint8_t inputs;
  uint8_t outputs;
};
struct Place {
  uint32_t offset;
  uint16_t element_bytes;
  uint16_t height;
  uint16_t width;
  uint16_t depth;
};

// Larger memories only let a stream take longer.
constexpr size_t kMostRegionBytes = size_t{1} << 20;

npu::Operand OperandAt(const Place& place) {
  const DType dtype = place.element_bytes == 4   ? DType::kInt32
                      : place.element_bytes == 2 ? DType::kInt16
                                                 : DType::kInt8;
  return {.dtype = dtype, .size = {place.height, place.width, place.depth}};
}

// Keeps to what the reader of an `ethos-u` operator has checked before it calls the decoder.
Result<npu::Job> ReadJob(SharedBytes rest, std::vector<npu::Operand>& inputs) {
  const auto header = Take<Header>(rest);
  npu::Job job;
  ETHOSU_ASSIGN(job.target, npu::Target::FromConfigWord(header.config_word));
  job.region_bytes[npu::kScratchRegion] = header.scratch_bytes % kMostRegionBytes;
  job.region_bytes[npu::kFastScratchRegion] = header.fast_scratch_bytes % kMostRegionBytes;
  for (int i = 0; i < header.inputs + header.outputs; ++i) {
    const auto place = Take<Place>(rest);
    const npu::Operand operand = OperandAt(place);
    const npu::Placement placement = {.offset = place.offset,
                                      .bytes = static_cast<size_t>(operand.bytes())};
    if (placement.offset + placement.bytes > job.region_bytes[placement.region]) {
      return InvalidArgument("a tensor is out of bounds");
    }
    (i < header.inputs ? job.inputs : job.outputs).push_back(placement);
    if (i < header.inputs) inputs.push_back(operand);
  }
  job.constants = TakeBytes(rest, header.constants_bytes);
  job.stream = TakeBytes(rest, rest.size() / 4 * 4);
  return job;
}

void CheckRegions(const npu::Job& job, const npu::Program& program) {
  const npu::RegionUse& constants = program.regions[npu::kConstantsRegion];
  Require(!constants.written && constants.bytes <= job.constants.size(),
          "the constants are only read, and within their bounds");
  for (int region = npu::kScratchRegion; region < npu::kAddressedRegions; ++region) {
    Require(program.regions[region].bytes <= job.region_bytes[region],
            "a stream stays inside its regions");
  }
}

}  // namespace

void Try(const SharedBytes& input, const std::shared_ptr<MemoryBudget>& budget) {
  std::vector<npu::Operand> inputs;
  const Result<npu::Job> job = ReadJob(input, inputs);
  if (!job.ok()) return;
  const Result<npu::Program> program = npu::Decode(*job, *budget);
  npu::ListCommands(job->target, job->stream, program.ok() ? &*program : nullptr);
  if (!program.ok()) return;
  CheckRegions(*job, *program);
  std::ranges::for_each(program->operations, npu::Describe);
  static_cast<void>(npu::RecoverDataflow(*job, *program, inputs, *budget));
}

}  // namespace ethosu::fuzz
