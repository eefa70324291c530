cmake_minimum_required(VERSION 3.22)
project(ethosud VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Shares an Arm Ethos-U NPU between programs")

# An optional part has its option in its own folder. docs/packaging.md lists them all.
include(CMakeDependentOption)
option(ETHOSU_BUILD_DAEMON "Build ethosud" ${PROJECT_IS_TOP_LEVEL})
option(ETHOSU_BUILD_CLI "Build ethosu-cli" ${PROJECT_IS_TOP_LEVEL})
cmake_dependent_option(ETHOSU_BUILD_TESTS "Build the tests and benchmarks" ON
  "ETHOSU_BUILD_DAEMON;ETHOSU_BUILD_CLI" OFF)
option(ETHOSU_WERROR "Treat compiler warnings as errors" OFF)

include(GNUInstallDirs)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(cmake/Targets.cmake)

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)

add_custom_target(layers ALL COMMAND ${CMAKE_COMMAND} -P cmake/check_layers.cmake
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMENT "Checking which folders use which")
add_dependencies(products layers)

# Each folder may use only folders above it in this list, and of those only some.
add_subdirectory(common)
if(ETHOSU_BUILD_DAEMON OR ETHOSU_BUILD_CLI)
  add_subdirectory(common/manual)
  add_subdirectory(graph)
  add_subdirectory(kernels)
  add_subdirectory(hal)
  add_subdirectory(ops)
  add_subdirectory(backends)
  add_subdirectory(runtime)
  add_subdirectory(sim)
endif()
add_subdirectory(proto)
add_subdirectory(client)
if(ETHOSU_BUILD_DAEMON)
  add_subdirectory(daemon)
  ethosu_install(ethosud)
  ethosu_manual(ethosud 8)
  add_subdirectory(deploy)
endif()
if(ETHOSU_BUILD_CLI)
  add_subdirectory(cli)
  ethosu_install(ethosu-cli)
  ethosu_manual(ethosu-cli 1)
endif()

# For clients in other languages.
install(DIRECTORY proto/ DESTINATION ${CMAKE_INSTALL_DATADIR}/ethosu/proto
  FILES_MATCHING PATTERN *.proto PATTERN shm EXCLUDE)

if(ETHOSU_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
