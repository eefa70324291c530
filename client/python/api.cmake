# ethosu_describe_api(FILE PROTOC...) writes the descriptors from which grpc_engine.py makes its
# messages. The target is ethosu_python_api.
function(ethosu_describe_api file)
  set(folder ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../proto)
  add_custom_command(OUTPUT ${file}
    COMMAND ${ARGN} -I. --include_imports --descriptor_set_out=${file} ethosu/v1/ethosu.proto
    DEPENDS ${folder}/ethosu/v1/ethosu.proto
    WORKING_DIRECTORY ${folder}
    VERBATIM)
  add_custom_target(ethosu_python_api ALL DEPENDS ${file})
endfunction()
