# A build of the client alone has none of the readers that this needs.
if(NOT TARGET ethosu_hal)
  return()
endif()

# `ethosu-cli exec` runs single operators too.
ethosu_library(arena_operator SOURCES arena_operator.cpp USES ethosu_client ethosu_hal)

option(ETHOSU_DELEGATE "Build the LiteRT delegate, libethosu_delegate.so" ON)
if(NOT ETHOSU_DELEGATE)
  return()
endif()

add_library(ethosu_delegate_core MODULE
  delegate.cpp kernel.cpp plan.cpp settings.cpp subgraph.cpp)
target_link_libraries(ethosu_delegate_core PRIVATE ethosu_arena_operator ethosu_client)

add_library(ethosu_delegate MODULE loader.cpp)
target_link_libraries(ethosu_delegate PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(ethosu_delegate PRIVATE
  ETHOSU_DELEGATE_CORE="$<TARGET_FILE_NAME:ethosu_delegate_core>")
add_dependencies(ethosu_delegate ethosu_delegate_core)

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
foreach(library ethosu_delegate ethosu_delegate_core)
  ethosu_configure(${library})
  target_link_options(${library} PRIVATE
    LINKER:--version-script=${exports},--as-needed,--no-undefined)
  set_target_properties(${library} PROPERTIES LINK_DEPENDS ${exports})
  ethosu_install(${library} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endforeach()
