find_program(FLATC flatc REQUIRED)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(headers ${generated}/tosa/schema_generated.h ${generated}/tosa/schema_bfbs_generated.h)
add_custom_command(OUTPUT ${headers}
  COMMAND ${FLATC} --cpp --scoped-enums --no-warnings --bfbs-gen-embed --bfbs-builtins
          -o ${generated}/tosa schema.fbs
  DEPENDS schema.fbs
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
ethosu_library(tosa_file SOURCES ${sources} ${headers} USES ethosu_graph)
target_include_directories(ethosu_tosa_file SYSTEM PRIVATE ${generated})
target_link_libraries(ethosu_tosa_file PRIVATE ethosu_flat)
