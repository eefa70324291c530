// One `ethos-u` operator on the daemon, for a caller that keeps the arena itself.
//
// Vela's operators leave data for each other in scratch and fast scratch, and list it nowhere. The
// daemon keeps nothing between jobs, so those bytes travel as further inputs and outputs.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "ethosu/inference.h"
#include "graph/npu/isolation/traffic.h"
#include "graph/npu/payload.h"

namespace ethosu::delegate {

// Each of these arrays has scratch, and then fast scratch.
inline constexpr std::array kArenaRegions = {npu::kScratchRegion, npu::kFastScratchRegion};
using Arena = std::array<std::span<std::byte>, kArenaRegions.size()>;
using ArenaTraffic = std::array<npu::Traffic, kArenaRegions.size()>;

// Decodes the stream, and cuts the job's constants and regions down to what it uses.
Result<ArenaTraffic> Survey(npu::Job& job);

// The bytes that an Arena must have in one of kArenaRegions.
size_t ArenaBytes(const npu::Job& job, int region);

// Throws as the client library does.
class ArenaOperator {
 public:
  // What `traffic` needs comes from the arena, and what it has written goes back there.
  ArenaOperator(const Device& device, const npu::Payload& payload, npu::Job job,
                ArenaTraffic traffic, const std::string& label);

  // With the job's own inputs. The inference's first outputs are the job's own.
  Inference Start(const Arena& arena, std::span<const std::span<const std::byte>> inputs,
                  const InferenceOptions& options) const;
  // Waits for the inference, and brings what it wrote to the arena.
  void Finish(const Inference& inference, const Arena& arena) const;

 private:
  // The few long ranges in which a region's traffic travels.
  struct Parcels {
    npu::Ranges in;
    npu::Ranges out;
  };

  SharedBytes WriteFile(const npu::Payload& payload, npu::Job job) const;

  ArenaTraffic traffic_;
  std::array<Parcels, kArenaRegions.size()> parcels_;
  size_t own_outputs_;
  Network network_;
};

}  // namespace ethosu::delegate
