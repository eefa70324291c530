#include "cli/exec/file_table.h"

#include <fcntl.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>

namespace ethosu::cli {

Result<FileTable> FileTable::Create() {
  FileTable table;
  table.watcher_ = UniqueFd(::inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
  if (!table.watcher_.valid()) return ErrnoStatus(errno, "exec needs an inotify instance");
  table.own_descriptors_ = UniqueFd(::open("/proc/self/fd", O_PATH | O_CLOEXEC));
  if (!table.own_descriptors_.valid()) return ErrnoStatus(errno, "exec needs /proc");
  return table;
}

int FileTable::Give(std::shared_ptr<sim::File> file, TrappedCall& call, bool close_on_exec) {
  const int backing = file->backing_fd();
  struct stat status {};
  if (::fstat(backing, &status) < 0) return -ENFILE;
  // A duplicate would share its open file with ours, and so never be the last to close it.
  const std::string number = std::to_string(backing);
  const int mode = S_ISFIFO(status.st_mode) ? O_RDONLY | O_NONBLOCK : O_RDWR;
  const UniqueFd opened(::openat(own_descriptors_.get(), number.c_str(), mode | O_CLOEXEC));
  if (!opened.valid()) return -ENFILE;
  const int watch = ::inotify_add_watch(watcher_.get(), ("/proc/self/fd/" + number).c_str(),
                                        IN_CLOSE | IN_ONESHOT);
  if (watch < 0) return -ENFILE;
  watches_[watch] = {status.st_dev, status.st_ino};
  files_[watches_[watch]] = std::move(file);
  return call.ReturnDescriptor(opened.get(), close_on_exec);
}

std::shared_ptr<sim::File> FileTable::Find(const TrappedCall& call, int fd) {
  struct stat status {};
  const auto look = [&, number = std::to_string(fd)] {
    return ::fstatat(last_caller_.descriptors.get(), number.c_str(), &status, 0) == 0;
  };
  // The folder of a thread that has ended is empty, even if another now has its number.
  if (call.thread() != last_caller_.thread || !look()) {
    last_caller_ = {call.thread(),
                    UniqueFd(::open(call.ProcPath("fd").c_str(), O_PATH | O_CLOEXEC))};
    if (!look()) return nullptr;
  }
  const auto found = files_.find({status.st_dev, status.st_ino});
  return found == files_.end() ? nullptr : found->second;
}

void FileTable::DropClosed() {
  // An event of a file that is watched itself has no name after it.
  struct Event {
    int watch;
    uint32_t mask, cookie, name_bytes;
  };
  static_assert(sizeof(Event) == sizeof(inotify_event));
  std::array<Event, 64> events;
  for (ssize_t bytes = sizeof(events); bytes == sizeof(events);) {
    bytes = std::max<ssize_t>(::read(watcher_.get(), events.data(), sizeof(events)), 0);
    for (const Event& event : std::span(events).first(bytes / sizeof(Event))) {
      if (const auto closed = watches_.extract(event.watch)) files_.erase(closed.mapped());
    }
  }
}

}  // namespace ethosu::cli
