#include "client/model_source.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <vector>

#include "client/buffer_state.h"
#include "client/failure.h"
#include "common/file.h"
#include "common/text.h"
#include "ethosu/v1/ethosu.pb.h"

namespace ethosu {
inline namespace client {
namespace detail {
namespace {

void CheckSize(size_t size, size_t limit) {
  if (size <= limit) return;
  Throw(ResourceExhausted("the model has {} bytes, and the limit is {}", size, limit));
}

}  // namespace

ModelSource ModelSource::FromBytes(std::span<const std::byte> model, size_t limit) {
  CheckSize(model.size(), limit);
  ModelSource source;
  source.bytes_ = SharedBytes::Adopt(std::vector(model.begin(), model.end()));
  return source;
}

ModelSource ModelSource::FromFile(const std::string& path, size_t limit) {
  ModelSource source;
  source.name_ = path;
  source.bytes_ = Check(ReadFile(path, limit));
  source.file_size_ = source.bytes_.size();
  if (struct stat facts{}; ::stat(path.c_str(), &facts) == 0 && S_ISREG(facts.st_mode)) {
    source.file_ = UniqueFd(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  }
  return source;
}

ModelSource ModelSource::FromBuffer(const Buffer& model, const Connection& connection,
                                    size_t limit) {
  CheckSize(model.size(), limit);
  // The program is free to use the buffer for something else.
  std::vector<std::byte> copy(model.size());
  model.read(copy);
  ModelSource source;
  source.bytes_ = SharedBytes::Adopt(std::move(copy));
  source.buffer_ = BufferState::Of(model).ForReading(connection, 0, model.size());
  return source;
}

ModelSource ModelSource::Served(const std::string& name) {
  ModelSource source;
  source.served_ = true;
  source.name_ = Printable(name);
  return source;
}

void ModelSource::Fill(v1::LoadNetworkRequest& request) {
  if (served_) {
    request.set_served_model(name_);
  } else if (const RemoteBuffer::Pointer buffer = std::exchange(buffer_, nullptr)) {
    request.mutable_buffer()->set_buffer(buffer->handle());
  } else if (file_.valid() && bytes_.empty()) {
    request.set_model(Reread());
  } else {
    request.mutable_model()->assign(bytes_.As<char>().begin(), bytes_.As<char>().end());
    if (file_.valid()) bytes_ = {};
  }
}

// If the file has been overwritten, the model's hash will tell.
std::string ModelSource::Reread() const {
  std::string bytes(file_size_, '\0');
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count =
        ::pread(file_.get(), &bytes[done], bytes.size() - done, static_cast<off_t>(done));
    if (count == 0) Throw(FailedPrecondition("{} has been overwritten", name_));
    if (count < 0 && errno != EINTR) Throw(ErrnoStatus(errno, name_));
    if (count > 0) done += count;
  }
  return bytes;
}

}  // namespace detail
}  // namespace client
}  // namespace ethosu
