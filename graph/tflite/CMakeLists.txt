find_package(FlatBuffers REQUIRED)
find_program(FLATC flatc REQUIRED)

# ethosu_tflite_schema gives "tflite/schema_generated.h", in the namespace ethosu::tflite.
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(headers operators_generated.h schema_generated.h schema_bfbs_generated.h)
list(TRANSFORM headers PREPEND ${generated}/tflite/)
add_custom_command(OUTPUT ${headers}
  COMMAND ${FLATC} --cpp --scoped-enums --no-warnings -o ${generated}/tflite operators.fbs
  COMMAND ${FLATC} --cpp --scoped-enums --no-warnings --bfbs-gen-embed --bfbs-builtins
          -o ${generated}/tflite schema.fbs
  DEPENDS operators.fbs schema.fbs
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
add_library(ethosu_tflite_schema INTERFACE ${headers})
target_include_directories(ethosu_tflite_schema SYSTEM INTERFACE ${generated})
target_link_libraries(ethosu_tflite_schema INTERFACE flatbuffers::flatbuffers)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
ethosu_library(tflite SOURCES ${sources} USES ethosu_graph)
target_link_libraries(ethosu_tflite PRIVATE ethosu_flat ethosu_npu ethosu_tflite_schema)
