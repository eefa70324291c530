#include "backends/plugin/discovery.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "backends/plugin/plugin_backend.h"

namespace ethosu {
namespace {

namespace fs = std::filesystem;

// Whoever can change `path`, or swap a folder above it, could run code as the daemon. Returns the
// path without links.
Result<fs::path> CheckOnlyWeCanChange(const fs::path& path) {
  std::error_code error;
  fs::path real = fs::canonical(path, error);
  if (error) return ErrnoStatus(error.value(), path.string());
  for (fs::path part = real;; part = part.parent_path()) {
    struct stat info {};
    if (stat(part.c_str(), &info) != 0) return ErrnoStatus(errno, part.string());
    if (info.st_uid != 0 && info.st_uid != geteuid()) {
      return PermissionDenied("{} belongs to uid {}, who is neither root nor the daemon's user",
                              part.string(), info.st_uid);
    }
    // In a sticky folder, such as /tmp, others cannot replace what is ours.
    const bool sticky = part != real && (info.st_mode & S_ISVTX) != 0;
    if ((info.st_mode & (S_IWGRP | S_IWOTH)) != 0 && !sticky) {
      return PermissionDenied("others can write {} (chmod go-w stops that)", part.string());
    }
    if (part == part.root_path()) return real;
  }
}

Result<StartedBackend> Start(const fs::path& file) {
  ETHOSU_ASSIGN(const fs::path folder, CheckOnlyWeCanChange(file.parent_path()));
  ETHOSU_ASSIGN(const fs::path real, CheckOnlyWeCanChange(folder / file.filename()));
  if (!fs::is_regular_file(real)) return FailedPrecondition("{} is not a file", real.string());
  return StartPlugin(file.stem(), real);
}

BackendSource Skipped(const fs::path& path, const Status& reason) {
  return {path, [reason] { return reason; }, /*by_default=*/false};
}

BackendSource SourceOf(const fs::path& file, const std::vector<BackendSource>& others) {
  const std::string name = file.stem();
  if (name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") != std::string::npos) {
    return Skipped(file, InvalidArgument("a plug-in's name has only a to z, 0 to 9, _ and -"));
  }
  if (name == kRuntimeBackend || std::ranges::count(others, name, &BackendSource::name) > 0) {
    return Skipped(file, InvalidArgument("another backend is already named {}", name));
  }
  return {name, [file] { return Start(file); }, /*by_default=*/false, /*foreign=*/true};
}

Result<std::vector<fs::path>> SharedObjectsIn(const std::string& folder) {
  std::vector<fs::path> files;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); entry != end(entry); entry.increment(error)) {
    if (entry->path().extension() == ".so") files.push_back(entry->path());
  }
  if (error) return ErrnoStatus(error.value(), "reading this folder of plug-ins");
  std::ranges::sort(files);
  return files;
}

}  // namespace

void AddPlugins(const std::vector<std::string>& folders, std::vector<BackendSource>& sources) {
  for (const std::string& folder : folders) {
    const Result<std::vector<fs::path>> files = SharedObjectsIn(folder);
    if (!files.ok()) {
      sources.push_back(Skipped(fs::path(folder) / "", files.status()));
      continue;
    }
    for (const fs::path& file : *files) sources.push_back(SourceOf(file, sources));
  }
}

}  // namespace ethosu
