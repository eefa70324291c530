// libethosu_delegate.so itself. It links only the C library, and loads the rest from beside it, so
// that gRPC and Protocol Buffers stay apart from any that the host program has.
#include <dlfcn.h>

#include <atomic>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "client/delegate/litert_abi.h"

namespace {

namespace litert = ethosu::delegate::litert;

// The loader binds a library to the host's symbols first, and those may be of another release.
// Reversing that order upsets replaced allocators and sanitisers, so it is only for such hosts.
int BindingFlag() {
#ifdef RTLD_DEEPBIND
  constexpr const char* kMarks[] = {"grpc_init", "gpr_malloc",
                                    "_ZN6google8protobuf23ShutdownProtobufLibraryEv"};
  for (const char* mark : kMarks) {
    if (::dlsym(RTLD_DEFAULT, mark) != nullptr) return RTLD_DEEPBIND;
  }
#endif
  return 0;
}

// It is never closed, since gRPC's threads outlive their last user.
void* OpenCore() {
  Dl_info self{};
  char path[PATH_MAX + sizeof(ETHOSU_DELEGATE_CORE)];
  ::dladdr(reinterpret_cast<void*>(&OpenCore), &self);
  char* name = ::realpath(self.dli_fname, path) ? std::strrchr(path, '/') + 1 : path;
  std::memcpy(name, ETHOSU_DELEGATE_CORE, sizeof(ETHOSU_DELEGATE_CORE));
  return ::dlopen(path, RTLD_NOW | RTLD_LOCAL | BindingFlag());
}

void Print(const char* message) { std::fprintf(stderr, "%s\n", message); }

std::atomic<void*> core = nullptr;

template <class Function>
Function* InCore(const char* name) {
  return reinterpret_cast<Function*>(::dlsym(core, name));
}

}  // namespace

litert::Delegate* tflite_plugin_create_delegate(const char* const* keys, const char* const* values,
                                                size_t count, litert::ReportError report) {
  if (report == nullptr) report = Print;
  if (core == nullptr) core = OpenCore();
  if (core == nullptr) {
    report(::dlerror());
    return nullptr;
  }
  return InCore<decltype(tflite_plugin_create_delegate)>(__func__)(keys, values, count, report);
}

void tflite_plugin_destroy_delegate(litert::Delegate* delegate) {
  if (delegate != nullptr) InCore<decltype(tflite_plugin_destroy_delegate)>(__func__)(delegate);
}
