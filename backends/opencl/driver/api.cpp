#include "backends/opencl/driver/api.h"

#include <dlfcn.h>

namespace ethosu::opencl {

Result<Api> Api::Load(const std::string& library) {
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) return Unavailable("there is no OpenCL library: {}", dlerror());
  Api api;
  std::string_view missing;
  const auto find = [&]<class Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(dlsym(handle, name));
    if (function == nullptr) missing = name;
  };
#define ETHOSU_OPENCL_FIND(name) find(api.name, "cl" #name);
  ETHOSU_OPENCL_CALLS(ETHOSU_OPENCL_FIND)
#undef ETHOSU_OPENCL_FIND
  if (!missing.empty())
    return Unavailable("{} is no OpenCL 1.2 library: it lacks {}", library, missing);
  return api;
}

Status Check(cl_int code, std::string_view doing) {
  switch (code) {
    case CL_SUCCESS:
      return {};
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_OUT_OF_HOST_MEMORY:
      return ResourceExhausted("OpenCL ran out of memory while {}", doing);
    default:
      return Internal("OpenCL failed with error {} while {}", code, doing);
  }
}

}  // namespace ethosu::opencl
