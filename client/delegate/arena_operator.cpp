#include "client/delegate/arena_operator.h"

#include <algorithm>

#include "common/integer_math.h"
#include "graph/npu/isolation/stream_edit.h"
#include "hal/model_writer.h"

namespace ethosu::delegate {
namespace {

using npu::ByteRange;
using npu::kDmaAlignment;
using npu::Ranges;

constexpr size_t kScratch = 0;
constexpr size_t kFast = 1;

// A few ranges that hold all of `ranges`. They start, and can end, where a DMA can.
Ranges Cover(const Ranges& ranges, bool for_dma) {
  constexpr size_t kMost = 4;
  for (int64_t gap = 256;; gap *= 2) {
    Ranges cover;
    for (const ByteRange& range : ranges) {
      if (cover.empty() || range.begin - cover.back().end > gap) {
        cover.push_back({range.begin / kDmaAlignment * kDmaAlignment});
      }
      cover.back().end = for_dma ? RoundUp(range.end, kDmaAlignment) : range.end;
    }
    if (cover.size() <= kMost) return cover;
  }
}

void Place(const Ranges& ranges, int64_t base, std::vector<npu::Placement>& places) {
  for (const ByteRange& range : ranges) {
    places.push_back({.offset = static_cast<size_t>(base + range.begin),
                      .bytes = static_cast<size_t>(range.size())});
  }
}

bool HasGaps(const ByteRange& parcel, const Ranges& written) {
  return std::ranges::none_of(written, [&](const ByteRange& range) {
    return range.begin <= parcel.begin && parcel.end <= range.end;
  });
}

}  // namespace

Result<ArenaTraffic> Survey(npu::Job& job) {
  const auto budget = MemoryBudget::Create("this program's memory");
  npu::WorkLimit work = npu::WorkLimit::ForInput(job.stream.size() + job.constants.size());
  const Result<npu::Program> program = npu::DecodeUnproved(job, *budget, work);
  if (!program.ok()) return program.status().In("the command stream");

  job.constants = job.constants.Slice(0, program->regions[npu::kConstantsRegion].bytes);
  for (const int region : kArenaRegions) job.region_bytes[region] = program->regions[region].bytes;
  for (const auto* places : {&job.inputs, &job.outputs}) {
    for (const npu::Placement& place : *places) {
      size_t& bytes = job.region_bytes[place.region];
      bytes = std::max(bytes, place.offset + place.bytes);
    }
  }
  return ArenaTraffic{npu::FindTraffic(job, *program, npu::kScratchRegion),
                      npu::FindTraffic(job, *program, npu::kFastScratchRegion)};
}

size_t ArenaBytes(const npu::Job& job, int region) {
  return RoundUp<size_t>(job.region_bytes[region], kDmaAlignment);
}

ArenaOperator::ArenaOperator(const Device& device, const npu::Payload& payload, npu::Job job,
                             ArenaTraffic traffic, const std::string& label)
    : traffic_(std::move(traffic)),
      parcels_{{{Cover(traffic_[kScratch].needed, false), Cover(traffic_[kScratch].written, false)},
                {Cover(traffic_[kFast].needed, true), Cover(traffic_[kFast].written, true)}}},
      own_outputs_(job.outputs.size()),
      network_(device, WriteFile(payload, std::move(job)).span(), {.label = label}) {}

// A CPU cannot reach fast scratch, so DMAs move it through an image of it at the end of scratch.
SharedBytes ArenaOperator::WriteFile(const npu::Payload& payload, npu::Job job) const {
  const auto image = static_cast<int64_t>(ArenaBytes(job, npu::kScratchRegion));
  // The job's own inputs come last, since they must win where they overlap the others.
  const std::vector<npu::Placement> own_inputs = std::exchange(job.inputs, {});
  for (const size_t r : {kScratch, kFast}) {
    Place(parcels_[r].in, r == kFast ? image : 0, job.inputs);
    Place(parcels_[r].out, r == kFast ? image : 0, job.outputs);
  }
  job.inputs.insert(job.inputs.end(), own_inputs.begin(), own_inputs.end());

  std::vector<npu::Move> before;
  std::vector<npu::Move> after;
  const auto restore = [&](const ByteRange& range) -> npu::Move {
    return {{npu::kScratchRegion, image + range.begin},
            {npu::kFastScratchRegion, range.begin},
            range.size()};
  };
  for (const ByteRange& parcel : parcels_[kFast].in) before.push_back(restore(parcel));
  for (const ByteRange& parcel : parcels_[kFast].out) {
    const npu::Move move = restore(parcel);
    // The daemon would refuse to bring along what another job left in the gaps.
    if (HasGaps(parcel, traffic_[kFast].written)) before.push_back(move);
    after.push_back({move.to, move.from, move.bytes});
  }
  if (before.empty() && after.empty()) return hal::WriteModel(payload.bytes.span(), job);
  job.region_bytes[npu::kScratchRegion] = image + ArenaBytes(job, npu::kFastScratchRegion);
  return hal::WriteModel(npu::AddMoves(payload, before, after).span(), job);
}

Inference ArenaOperator::Start(const Arena& arena,
                               std::span<const std::span<const std::byte>> inputs,
                               const InferenceOptions& options) const {
  std::vector<Input> all;
  all.reserve(network_.inputs().size());
  for (const size_t r : {kScratch, kFast}) {
    for (const ByteRange& parcel : parcels_[r].in) {
      all.emplace_back(arena[r].subspan(parcel.begin, parcel.size()));
    }
  }
  for (const std::span<const std::byte> input : inputs) all.emplace_back(input);
  return {network_, all, options};
}

// The gaps in a parcel stay as they are in the arena.
void ArenaOperator::Finish(const Inference& inference, const Arena& arena) const {
  inference.wait();
  size_t output = own_outputs_;
  for (const size_t r : {kScratch, kFast}) {
    const Ranges& written = traffic_[r].written;
    auto range = written.begin();
    for (const ByteRange& parcel : parcels_[r].out) {
      const std::span<const std::byte> bytes = inference.output(output++).bytes;
      for (; range != written.end() && range->end <= parcel.end; ++range) {
        std::copy_n(&bytes[range->begin - parcel.begin], range->size(), &arena[r][range->begin]);
      }
    }
  }
}

}  // namespace ethosu::delegate
