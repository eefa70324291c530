set(config ${CMAKE_INSTALL_FULL_SYSCONFDIR}/ethosu/ethosud.toml)
set(models ${CMAKE_INSTALL_FULL_LOCALSTATEDIR}/lib/ethosu/models)
# For /usr and /opt, /etc and /var are outside the prefix.
cmake_path(IS_PREFIX CMAKE_INSTALL_PREFIX ${config} inside)
if(NOT inside)
  set(CMAKE_INSTALL_SYSCONFDIR ${CMAKE_INSTALL_FULL_SYSCONFDIR})
  set(CMAKE_INSTALL_LOCALSTATEDIR ${CMAKE_INSTALL_FULL_LOCALSTATEDIR})
endif()

configure_file(ethosud.toml.in ethosud.toml @ONLY)
install(DIRECTORY DESTINATION ${CMAKE_INSTALL_LOCALSTATEDIR}/lib/ethosu/models)
install(PROGRAMS systemd/ethosud-recover TYPE SBIN)
install(DIRECTORY ../docs/ TYPE DOC)
install(FILES ../LICENSE TYPE DOC RENAME copyright)

# An administrator's own file stays.
install(CODE "
  set(folder \"${CMAKE_INSTALL_SYSCONFDIR}/ethosu\")
  cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY \"\${CMAKE_INSTALL_PREFIX}\")
  if(NOT EXISTS \"\$ENV{DESTDIR}\${folder}/ethosud.toml\")
    file(INSTALL \"${CMAKE_CURRENT_BINARY_DIR}/ethosud.toml\" DESTINATION \"\${folder}\")
  endif()")

if(ETHOSU_SYSTEMD)
  add_subdirectory(systemd)
  add_subdirectory(debian)
endif()
