# The library exports none of these, so the project's programs that use them get their own copy.
set(helpers failure.cpp unix_socket.cpp)
ethosu_library(client_helpers SOURCES ${helpers} USES ethosu_common)
target_include_directories(ethosu_client_helpers PRIVATE include)

file(GLOB sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources ${helpers})

# The library's code, for what must carry it inside or reach past its API.
add_library(ethosu_client_objects OBJECT ${sources})
ethosu_configure(ethosu_client_objects)
target_include_directories(ethosu_client_objects PUBLIC include)
target_link_libraries(ethosu_client_objects PRIVATE ethosu_client_helpers ethosu_proto ethosu_shm)
set_target_properties(ethosu_client_objects PROPERTIES VISIBILITY_INLINES_HIDDEN ON)

# Not libethosu, which is the vendors' driver library. SOVERSION goes up when a program that was
# built against the old headers would break.
set(exports ${PROJECT_SOURCE_DIR}/cmake/client.map)
add_library(ethosu_client SHARED)
add_library(ethosu::client ALIAS ethosu_client)
set_target_properties(ethosu_client PROPERTIES
  OUTPUT_NAME ethosu-client EXPORT_NAME client SOVERSION 0 VERSION ${PROJECT_VERSION}
  LINK_DEPENDS ${exports})
target_link_libraries(ethosu_client PRIVATE ethosu_client_objects
  INTERFACE $<BUILD_INTERFACE:ethosu_client_helpers>)
# gRPC's threads outlive its last channel, so the code that they run must never be unloaded.
target_link_options(ethosu_client PRIVATE LINKER:--version-script=${exports},--as-needed,-z,nodelete)
target_include_directories(ethosu_client INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(ethosu_client INTERFACE cxx_std_20)

ethosu_install(ethosu_client EXPORT ethosu INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ TYPE INCLUDE)

include(CMakePackageConfigHelpers)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/ethosu)
install(EXPORT ethosu NAMESPACE ethosu:: FILE ethosu-config.cmake DESTINATION ${package})
write_basic_package_version_file(ethosu-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ethosu-config-version.cmake DESTINATION ${package})

# Its paths are relative to itself, so they hold after `cmake --install --prefix` too.
file(RELATIVE_PATH headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${PROJECT_SOURCE_DIR}/cmake/ethosu-client.pc.in ethosu-client.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ethosu-client.pc
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# What is built on the library.
ethosu_add_subdirectories()
