# For `cmake -C`: optimises for size, and leaves out what needs more than the daemon's own libraries
# or is large. The tuned kernels' loops stay optimised for speed.
set(CMAKE_BUILD_TYPE MinSizeRel CACHE STRING "")
foreach(part CLI_ARCHIVES CLI_PICTURES CLI_SOUND DELEGATE METRICS OPENCL TOSA)
  set(ETHOSU_${part} OFF CACHE BOOL "")
endforeach()
