#include "graph/tflite/source.h"

namespace ethosu::tflite {
namespace {

constexpr uint32_t kSchemaVersion = 3;

}  // namespace

Result<Source> Source::Verify(SharedBytes file, MemoryBudget& budget) {
  const flat::Format format{"TFLite", ModelIdentifier(), VerifyModelBuffer};
  ETHOSU_ASSIGN(FlatFile verified, FlatFile::Verify(std::move(file), format, budget));
  Source source(std::move(verified));
  if (const uint32_t version = source.root().version(); version != kSchemaVersion) {
    return Unsupported("the TFLite model has schema version {}, expected {}", version,
                       kSchemaVersion);
  }
  return source;
}

Result<SharedBytes> Source::Buffer(uint32_t index) const {
  const size_t count = Length(root().buffers());
  if (index == 0 && count == 0) return SharedBytes();
  if (index >= count) return InvalidArgument("buffer {} does not exist", index);
  const tflite::Buffer& buffer = *root().buffers()->Get(index);
  return Bytes(buffer.data(), buffer.offset(), buffer.size());
}

}  // namespace ethosu::tflite
