# What pip builds. It needs no compiler unless the C++ client goes in.
cmake_minimum_required(VERSION 3.22)
project(ethosu_wheel LANGUAGES NONE)

find_program(ETHOSU_GRPC_CPP_PLUGIN grpc_cpp_plugin)
set(has_tools OFF)
if(ETHOSU_GRPC_CPP_PLUGIN)
  set(has_tools ON)
endif()
option(ETHOSU_PYTHON "Include the C++ client; by default, if gRPC's C++ tools are installed" ${has_tools})

if(ETHOSU_PYTHON)
  enable_language(C CXX)
  set(ETHOSU_BUILD_DAEMON OFF)
  set(ETHOSU_BUILD_CLI OFF)
  add_subdirectory(../../.. project EXCLUDE_FROM_ALL)
  set_target_properties(ethosu_python PROPERTIES EXCLUDE_FROM_ALL OFF INSTALL_RPATH $ORIGIN)
  install(TARGETS ethosu_python DESTINATION ethosu)
  # Under its soname, so that a process that also loads the installed library has only one.
  install(FILES $<TARGET_FILE:ethosu_client> DESTINATION ethosu
    RENAME $<TARGET_SONAME_FILE_NAME:ethosu_client>)
  set(api ${PROJECT_BINARY_DIR}/project/python/ethosu/api.binpb)
else()
  find_package(Python REQUIRED COMPONENTS Interpreter)
  include(../api.cmake)
  set(api ${PROJECT_BINARY_DIR}/api.binpb)
  ethosu_describe_api(${api} ${Python_EXECUTABLE} -m grpc_tools.protoc)
endif()
install(FILES ${api} DESTINATION ethosu)
