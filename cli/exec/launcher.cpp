#include "cli/exec/launcher.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <map>
#include <optional>

#include "cli/output.h"
#include "client/failure.h"
#include "common/unique_fd.h"

namespace ethosu::cli {
namespace {

// The messages between this process, the front, and the supervisor.
struct Ready {
  bool ready = true;
};
using Signal = std::pair<int, pid_t>;  // With its sender.
struct Ending {
  int wait_status = 0;
  bool last = false;  // The program has left no process behind.
};

template <class Message>
void Send(const UniqueFd& link, const Message& message) {
  ::send(link.get(), &message, sizeof(message), MSG_NOSIGNAL);
}

// Empty if the other side has gone.
template <class Message>
std::optional<Message> Receive(const UniqueFd& link) {
  Message message;
  ssize_t bytes = 0;
  // A side that closes with messages unread causes one reset, before what it has sent.
  while ((bytes = ::recv(link.get(), &message, sizeof(message), 0)) < 0 && errno == ECONNRESET)
    continue;
  return bytes == sizeof(message) ? std::optional(message) : std::nullopt;
}

// Blocks all signals, in the threads that start later too, and queues them for reading.
class Signals {
 public:
  Signals() {
    sigset_t all;
    ::sigfillset(&all);
    ::sigprocmask(SIG_SETMASK, &all, &old_mask_);
    queue_ = UniqueFd(::signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK));
    if (!queue_.valid()) Throw(ErrnoStatus(errno, "signalfd"));
  }

  std::optional<Signal> Take() const {
    signalfd_siginfo info;
    if (::read(queue_.get(), &info, sizeof(info)) != sizeof(info)) return std::nullopt;
    return Signal(info.ssi_signo, info.ssi_pid);
  }

  // Waits for a signal or a message, and says whether there is a message.
  bool WaitWith(const UniqueFd& link) const {
    std::array<pollfd, 2> sources = {{{link.get(), POLLIN}, {queue_.get(), POLLIN}}};
    return ::poll(sources.data(), sources.size(), -1) > 0 && sources[0].revents != 0;
  }

  void Restore() const { ::sigprocmask(SIG_SETMASK, &old_mask_, nullptr); }

 private:
  sigset_t old_mask_{};
  UniqueFd queue_;
};

// What we were started with, and the program should get.
struct Heritage {
  Heritage() : on_child(std::signal(SIGCHLD, SIG_DFL)) {
    DIR* folder = ::opendir("/proc/self/fd");
    if (folder == nullptr) Throw(ErrnoStatus(errno, "exec needs /proc"));
    while (const dirent* entry = ::readdir(folder)) {
      const int fd = std::atoi(entry->d_name);
      if (entry->d_name[0] != '.' && fd != ::dirfd(folder)) descriptors.push_back(fd);
    }
    ::closedir(folder);
  }

  // A pipe must end when the program closes it.
  void LetGo(bool keep_errors) const {
    const UniqueFd nothing(::open("/dev/null", O_WRONLY | O_CLOEXEC));
    for (const int fd : descriptors) {
      if (fd != STDERR_FILENO || !keep_errors) ::dup2(nothing.get(), fd);
    }
  }

  sighandler_t on_child;
  std::vector<int> descriptors;
};

class Supervisor {
 public:
  Supervisor(const Heritage& heritage, UniqueFd link)
      : heritage_(heritage), link_(std::move(link)) {
    // Its own name, so that a signal for every ethosu-cli is not taken for one to the group.
    ::prctl(PR_SET_NAME, "ethosu-exec");
    ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  }

  void Run(const std::vector<std::string>& command) {
    Send(link_, Ready());
    if (!Receive<Ready>(link_)) return;
    program_ = ::fork();
    if (program_ < 0) Throw(ErrnoStatus(errno, "fork"));
    if (program_ == 0) Execute(command);
    // The program cannot have had these.
    while (signals_.Take()) continue;
    heritage_.LetGo(true);
    RaiseDescriptorLimit();
    while (Reap()) {
      const bool has_message = signals_.WaitWith(link_);
      Listen();
      if (has_message) Relay(Receive<Signal>(link_));
    }
  }

 private:
  [[noreturn]] void Execute(std::vector<std::string> command) const {
    std::vector<char*> words(command.size() + 1);
    for (size_t i = 0; i < command.size(); ++i) words[i] = command[i].data();
    std::signal(SIGCHLD, heritage_.on_child);
    signals_.Restore();
    ::execvp(words[0], words.data());
    const int error = errno;
    Complain(fmt::format("{}: {}", command[0], std::strerror(error)));
    ::_exit(error == ENOENT ? kNotFoundStatus : kCannotExecuteStatus);
  }

  // We hold up to two for each of the program's.
  static void RaiseDescriptorLimit() {
    rlimit limit{};
    ::getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &limit);
  }

  void Listen() {
    while (const std::optional<Signal> signal = signals_.Take()) {
      if (signal->first != SIGCHLD) ++heard_[*signal];
    }
  }

  // Linux signals a group's newest members first. So if the front's signal was for the whole group,
  // as a terminal's is, we have had it too, and so has the program.
  void Relay(const std::optional<Signal>& signal) {
    if (!signal) {
      // The front was killed.
      if (program_ > 0) ::kill(program_, SIGKILL);
      link_ = UniqueFd();
      return;
    }
    const auto heard = heard_.find(*signal);
    const bool for_group = heard != heard_.end() && ::getpgid(program_) == ::getpgrp();
    if (heard != heard_.end() && --heard->second == 0) heard_.erase(heard);
    if (!for_group && program_ > 0) ::kill(program_, signal->first);
  }

  // False when no descendant is left.
  bool Reap() {
    std::optional<int> ended;
    int status = 0;
    pid_t child = 0;
    while ((child = ::waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED | __WALL)) > 0) {
      if (child != program_) continue;
      if (!WIFSTOPPED(status) && !WIFCONTINUED(status)) ended = status;
      TellFront(WIFSTOPPED(status) ? SIGSTOP : SIGCONT);
    }
    if (ended) {
      program_ = 0;
      heritage_.LetGo(false);
      Send(link_, Ending{*ended, child < 0});
    }
    return child == 0;
  }

  void TellFront(int signal) const {
    if (::getppid() == front_) ::kill(front_, signal);
  }

  const Heritage& heritage_;
  UniqueFd link_;
  const Signals signals_;
  const pid_t front_ = ::getppid();
  pid_t program_ = 0;  // While it lives.
  std::map<Signal, int> heard_;
};

[[noreturn]] void Supervise(const Heritage& heritage, UniqueFd link,
                            const std::vector<std::string>& command,
                            const std::function<void()>& prepare) {
  try {
    Supervisor supervisor(heritage, std::move(link));
    prepare();
    supervisor.Run(command);
  } catch (const std::exception& error) {
    Complain(error.what());
    ::_exit(kOwnFailureStatus);
  }
  // Other threads are still at work.
  ::_exit(0);
}

int Imitate(int wait_status) {
  if (WIFEXITED(wait_status)) return WEXITSTATUS(wait_status);
  const int signal = WTERMSIG(wait_status);
  ::prctl(PR_SET_DUMPABLE, 0);  // A core of ours would replace the program's.
  std::signal(signal, SIG_DFL);
  sigset_t only;
  ::sigemptyset(&only);
  ::sigaddset(&only, signal);
  ::sigprocmask(SIG_UNBLOCK, &only, nullptr);
  ::raise(signal);
  return 128 + signal;  // The first process of a container cannot die so.
}

// Empty if the supervisor went first.
std::optional<Ending> Follow(const Heritage& heritage, const UniqueFd& link, pid_t supervisor) {
  // Until the program is about to start, signals end us as they do any command.
  if (!Receive<Ready>(link)) return std::nullopt;
  const Signals signals;
  heritage.LetGo(true);
  Send(link, Ready());
  while (!signals.WaitWith(link)) {
    while (const std::optional<Signal> signal = signals.Take()) {
      if (signal->second != supervisor) Send(link, *signal);
    }
  }
  return Receive<Ending>(link);
}

}  // namespace

int Launch(const std::vector<std::string>& command, const std::function<void()>& prepare) {
  const Heritage heritage;
  int ends[2];
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0) {
    Throw(ErrnoStatus(errno, "socketpair"));
  }
  const pid_t supervisor = ::fork();
  if (supervisor < 0) Throw(ErrnoStatus(errno, "fork"));
  ::close(ends[supervisor == 0 ? 0 : 1]);
  if (supervisor == 0) Supervise(heritage, UniqueFd(ends[1]), command, prepare);

  const UniqueFd link(ends[0]);
  const std::optional<Ending> ending = Follow(heritage, link, supervisor);
  int status = 0;
  if (!ending || ending->last) ::waitpid(supervisor, &status, 0);
  if (ending) return Imitate(ending->wait_status);
  if (WIFSIGNALED(status)) {
    Complain(fmt::format("the supervisor of the program ended: {}", ::strsignal(WTERMSIG(status))));
  }
  return kOwnFailureStatus;
}

}  // namespace ethosu::cli
