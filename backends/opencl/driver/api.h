// The OpenCL 1.2 calls that we make. They are looked up at run time, so that the daemon starts
// without the library.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include "common/status.h"

namespace ethosu::opencl {

// clang-format off
#define ETHOSU_OPENCL_CALLS(X) \
  X(BuildProgram) X(CreateBuffer) X(CreateCommandQueue) X(CreateContext) X(CreateKernel) \
  X(CreateProgramWithBinary) X(CreateProgramWithSource) X(EnqueueFillBuffer) X(EnqueueMapBuffer) \
  X(EnqueueNDRangeKernel) X(EnqueueReadBuffer) X(EnqueueUnmapMemObject) X(EnqueueWriteBuffer) \
  X(Finish) X(Flush) X(GetDeviceIDs) X(GetDeviceInfo) X(GetEventProfilingInfo) \
  X(GetKernelWorkGroupInfo) X(GetPlatformIDs) X(GetProgramBuildInfo) X(GetProgramInfo) \
  X(ReleaseCommandQueue) X(ReleaseContext) X(ReleaseEvent) X(ReleaseKernel) X(ReleaseMemObject) \
  X(ReleaseProgram) X(SetKernelArg) X(WaitForEvents)
// clang-format on

struct Api {
  // The library is never unloaded, because drivers leave threads running in it.
  static Result<Api> Load(const std::string& library);

#define ETHOSU_OPENCL_MEMBER(name) decltype(&cl##name) name = nullptr;  // NOLINT(bugprone-macro-*)
  ETHOSU_OPENCL_CALLS(ETHOSU_OPENCL_MEMBER)
#undef ETHOSU_OPENCL_MEMBER
};

// A lack of memory is kResourceExhausted, and any other failure is kInternal.
Status Check(cl_int code, std::string_view doing);

template <class Object>
struct Releaser {
  cl_int (*release)(Object) = nullptr;
  void operator()(Object object) const { release(object); }
};

// Owns one reference to an OpenCL object.
template <class Object>
using Handle = std::unique_ptr<std::remove_pointer_t<Object>, Releaser<Object>>;

// Calls one of the functions that return a new object, and take the place for their error last.
template <class Object, class Function, class... Arguments>
Result<Handle<Object>> Create(std::string_view doing, cl_int (*release)(Object), Function create,
                              Arguments... arguments) {
  cl_int code = CL_SUCCESS;
  Handle<Object> object(create(arguments..., &code), {release});
  ETHOSU_TRY(Check(code, doing));
  return object;
}

// The answer of `query(size, text, size_needed)`, or nothing if it fails.
template <class Query>
std::string QueryText(const Query& query) {
  size_t size = 0;
  if (query(0, nullptr, &size) != CL_SUCCESS) return {};
  std::string text(size, '\0');
  if (query(size, text.data(), nullptr) != CL_SUCCESS) return {};
  text.resize(text.find_last_not_of(std::string_view("\0\n ", 3)) + 1);
  return text;
}

}  // namespace ethosu::opencl
