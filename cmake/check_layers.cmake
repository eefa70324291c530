# Fails if a source includes a header of a folder that its own may not use. The build runs it with
# `cmake -P` in the project's root. docs/architecture.md has the reasons.

# A folder, and what it may use besides itself and common/. The first that holds a file applies.
set(rules
  "common"
  "kernels"
  "proto"
  "graph kernels"
  "ops graph kernels"
  "hal graph"
  "backends ops hal graph kernels"
  "runtime backends/[a-z_]+\\.h ops graph kernels"
  "sim backends/ethosu ops hal graph"
  "client/delegate client graph hal/model_writer.h"
  "client proto"
  "daemon/main.cpp daemon sim"
  "daemon proto runtime backends/[a-z_]+\\.h backends/catalog backends/ethosu/npu.h graph"
  "cli client sim runtime backends ops graph")
set(folders "backends|cli|client|daemon|graph|hal|kernels|ops|proto|runtime|sim|tests|bench")
set(may_use_grpc "^(client/[^/]+$|daemon/(api|open_inference|rpc)/)")

set(checked)
foreach(rule ${rules})
  string(REGEX MATCH "^[^ ]+" folder "${rule}")
  string(REPLACE " " "|" allowed "${rule}")
  if(IS_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
    file(GLOB_RECURSE sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${folder}/*.cpp ${folder}/*.h)
  else()
    set(sources ${folder})
  endif()
  list(REMOVE_ITEM sources "" ${checked})
  list(APPEND checked ${sources})
  foreach(source ${sources})
    file(STRINGS ${source} wrong REGEX "^#include \"(${folders})/")
    list(FILTER wrong EXCLUDE REGEX "\"(${allowed})[/\"]")
    if(NOT source MATCHES "${may_use_grpc}")
      file(STRINGS ${source} grpc REGEX "^#include (<grpc|<google/protobuf|\".*\\.pb\\.h)")
      list(APPEND wrong ${grpc})
    endif()
    foreach(line ${wrong})
      message(SEND_ERROR "${source} may not have ${line}")
    endforeach()
  endforeach()
endforeach()
