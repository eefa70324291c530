#pragma once

#include <span>
#include <string>

#include "client/remote_buffer.h"
#include "common/shared_bytes.h"
#include "common/unique_fd.h"

namespace ethosu::v1 {
class LoadNetworkRequest;
}

namespace ethosu {
inline namespace client {
namespace detail {

// Where a network's model comes from, at its first load and after each restart of the daemon.
class ModelSource {
 public:
  // These refuse a model of more than `limit` bytes.
  static ModelSource FromBytes(std::span<const std::byte> model, size_t limit);
  static ModelSource FromFile(const std::string& path, size_t limit);
  static ModelSource FromBuffer(const Buffer& model, const Connection& connection, size_t limit);
  static ModelSource Served(const std::string& name);

  bool served() const { return served_; }
  // Sets the request's source.
  void Fill(v1::LoadNetworkRequest& request);

 private:
  std::string Reread() const;

  bool served_ = false;
  std::string name_;
  SharedBytes bytes_;
  // With a file, `bytes_` serves the first load only. An open file outlasts its name.
  UniqueFd file_;
  size_t file_size_ = 0;
  RemoteBuffer::Pointer buffer_;  // For the first load.
};

}  // namespace detail
}  // namespace client
}  // namespace ethosu
