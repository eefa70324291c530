option(ETHOSU_METRICS "Give the daemon Prometheus metrics, with prometheus-cpp" ON)

if(NOT ETHOSU_METRICS)
  ethosu_library(metrics SOURCES absent.cpp USES ethosu_daemon_core)
  return()
endif()

# Its CMake package would also ask for the libraries of the parts that are not used here.
find_package(PkgConfig REQUIRED)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core prometheus-cpp-pull)
ethosu_library(metrics SOURCES families.cpp metrics.cpp
  USES ethosu_daemon_core PkgConfig::prometheus)
