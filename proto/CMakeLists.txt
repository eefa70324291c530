# gRPC's package finds the Protobuf that it was built with, in whichever way that release needs.
find_package(gRPC CONFIG REQUIRED)
# The packages' own programs are the target's, which a cross-build cannot run.
find_program(ETHOSU_PROTOC protoc REQUIRED)
find_program(ETHOSU_GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)

# proto_library(TARGET [WITH_STUBS] STEM...) builds the code of each STEM.proto. Generated code is
# exempt from the project's warnings.
function(proto_library target)
  cmake_parse_arguments(ARG WITH_STUBS "" "" ${ARGN})
  add_library(${target} STATIC)
  foreach(stem ${ARG_UNPARSED_ARGUMENTS})
    set(outputs ${stem}.pb.cc ${stem}.pb.h)
    set(stub_flags)
    if(ARG_WITH_STUBS)
      list(APPEND outputs ${stem}.grpc.pb.cc ${stem}.grpc.pb.h)
      set(stub_flags --grpc_out=. --plugin=protoc-gen-grpc=${ETHOSU_GRPC_CPP_PLUGIN})
    endif()
    list(TRANSFORM outputs PREPEND ${CMAKE_CURRENT_BINARY_DIR}/)
    add_custom_command(
      OUTPUT ${outputs}
      COMMAND ${ETHOSU_PROTOC} -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=. ${stub_flags} ${stem}.proto
      DEPENDS ${stem}.proto
      VERBATIM)
    target_sources(${target} PRIVATE ${outputs})
  endforeach()
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
  target_include_directories(${target} SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${target} PUBLIC gRPC::grpc++ protobuf::libprotobuf)
endfunction()

proto_library(ethosu_proto WITH_STUBS ethosu/v1/ethosu ethosu/v1/admin)
if(ETHOSU_BUILD_DAEMON)
  proto_library(ethosu_inference_proto inference/infer inference/service)
endif()

add_subdirectory(shm)
