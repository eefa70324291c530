#include "graph/flat/sha256.h"

#include <fmt/ranges.h>
#include <openssl/sha.h>

namespace ethosu {

std::string Sha256(std::span<const std::byte> bytes) {
  unsigned char digest[SHA256_DIGEST_LENGTH];
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest);
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace ethosu
