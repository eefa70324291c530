#include "backends/opencl/driver/program_cache.h"

#include "common/text.h"

namespace ethosu::opencl {
namespace {

// Beyond so many, programs that no workload uses are dropped.
constexpr size_t kMaxPrograms = 256;
constexpr size_t kMaxLogBytes = 400;
constexpr std::string_view kDoing = "building a kernel";

}  // namespace

Result<Handle<cl_kernel>> CreateKernel(const Api& api, const Program& program) {
  return Create("creating a kernel", api.ReleaseKernel, api.CreateKernel, program.get(), "run");
}

Result<Program> ProgramCache::Get(const std::string& source) {
  {
    const std::lock_guard lock(mutex_);
    if (const auto found = programs_.find(source); found != programs_.end()) return found->second;
  }
  // Other loads go on meanwhile. At worst, two build the same program.
  const Result<Program> built = FromStoreOrSource(source);
  if (!built.ok()) return Unsupported("{}", built.status().message());
  const std::lock_guard lock(mutex_);
  if (programs_.size() >= kMaxPrograms)
    std::erase_if(programs_, [](const auto& entry) { return entry.second.use_count() == 1; });
  return programs_.emplace(source, *built).first->second;
}

Result<Program> ProgramCache::FromStoreOrSource(const std::string& source) const {
  const std::string key = device_.description() + "\n" + source;
  if (const std::optional<std::string> binary = store_.Find(key)) {
    if (Result<Program> program = FromBinary(*binary); program.ok()) return program;
  }
  ETHOSU_ASSIGN(Program program, FromSource(source));
  if (store_.keeps()) {
    if (const std::string binary = BinaryOf(program); !binary.empty()) store_.Keep(key, binary);
  }
  return program;
}

Result<Program> ProgramCache::FromBinary(std::string_view binary) const {
  const Api& api = device_.api();
  cl_device_id id = device_.id();
  const size_t size = binary.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  ETHOSU_ASSIGN(auto created, Create(kDoing, api.ReleaseProgram, api.CreateProgramWithBinary,
                                     device_.context(), 1, &id, &size, &bytes, nullptr));
  return Build(std::move(created));
}

Result<Program> ProgramCache::FromSource(const std::string& source) const {
  const Api& api = device_.api();
  const char* text = source.c_str();
  ETHOSU_ASSIGN(auto created, Create(kDoing, api.ReleaseProgram, api.CreateProgramWithSource,
                                     device_.context(), 1, &text, nullptr));
  return Build(std::move(created));
}

Result<Program> ProgramCache::Build(Handle<cl_program> created) const {
  const Api& api = device_.api();
  cl_device_id id = device_.id();
  Program program = std::move(created);
  const Status built =
      Check(api.BuildProgram(program.get(), 1, &id, "-cl-std=CL1.2 -w", nullptr, nullptr), kDoing);
  if (!built.ok()) {
    const std::string log = QueryText([&](size_t size, char* text, size_t* needed) {
      return api.GetProgramBuildInfo(program.get(), id, CL_PROGRAM_BUILD_LOG, size, text, needed);
    });
    return Internal("{}: {}", built.message(), Printable(log.substr(0, kMaxLogBytes)));
  }
  ETHOSU_ASSIGN(const Handle<cl_kernel> kernel, CreateKernel(api, program));
  size_t largest = 0;
  ETHOSU_TRY(Check(api.GetKernelWorkGroupInfo(kernel.get(), id, CL_KERNEL_WORK_GROUP_SIZE,
                                              sizeof largest, &largest, nullptr),
                   kDoing));
  if (std::cmp_less(largest, device_.traits().group_size()))
    return Internal("the device can run a kernel only in groups of {}", largest);
  return program;
}

// Empty if the driver gives none.
std::string ProgramCache::BinaryOf(const Program& program) const {
  const auto query = [&](cl_program_info what, auto answer) {
    return device_.api().GetProgramInfo(program.get(), what, sizeof *answer, answer, nullptr);
  };
  size_t size = 0;
  if (query(CL_PROGRAM_BINARY_SIZES, &size) != CL_SUCCESS) return {};
  std::string binary(size, '\0');
  char* place = binary.data();
  if (query(CL_PROGRAM_BINARIES, &place) != CL_SUCCESS) return {};
  return binary;
}

}  // namespace ethosu::opencl
