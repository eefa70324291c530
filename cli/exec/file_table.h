// The emulated kernel's files that programs hold.
#pragma once

#include <sys/types.h>

#include <map>
#include <memory>
#include <utility>

#include "cli/exec/seccomp.h"
#include "sim/kernel.h"

namespace ethosu::cli {

// A program gets a real descriptor, so dup, fork, poll, mmap and close need no help from us. We
// know it again by its inode, and Linux tells us when its last descriptor and mapping have gone.
class FileTable {
 public:
  static Result<FileTable> Create();

  // Answers the call with a descriptor for `file`, or returns a negative errno.
  int Give(std::shared_ptr<sim::File> file, TrappedCall& call, bool close_on_exec);
  // Null if the caller's descriptor is not one of ours.
  std::shared_ptr<sim::File> Find(const TrappedCall& call, int fd);

  // Readable when DropClosed has something to do.
  int closings() const { return watcher_.get(); }
  void DropClosed();

 private:
  using Inode = std::pair<dev_t, ino_t>;

  UniqueFd watcher_;
  UniqueFd own_descriptors_;  // The folder in /proc.
  // Walking the whole path in /proc would be a large part of each call.
  struct {
    pid_t thread = 0;
    UniqueFd descriptors;
  } last_caller_;
  std::map<Inode, std::shared_ptr<sim::File>> files_;
  std::map<int, Inode> watches_;
};

}  // namespace ethosu::cli
