find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
ethosu_library(manual SOURCES ${sources} USES CLI11::CLI11 fmt::fmt)
# Optimising the parser's templates only lengthens the build.
target_compile_options(ethosu_manual PRIVATE -O1)

# ethosu_manual(PROGRAM SECTION) installs the shells' completion and the man page of a program that
# calls AnswerManualRequest. The program writes the page, so a cross-build needs an emulator for it.
function(ethosu_manual program section)
  set(scripts ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/completion)
  set(share ${CMAKE_INSTALL_DATAROOTDIR})
  target_link_libraries(${program} PRIVATE ethosu_manual)
  install(FILES ${scripts}/ethosu.bash DESTINATION ${share}/bash-completion/completions
    RENAME ${program})
  install(FILES ${scripts}/ethosu.zsh DESTINATION ${share}/zsh/site-functions RENAME _${program})
  install(FILES ${scripts}/ethosu.fish DESTINATION ${share}/fish/vendor_completions.d
    RENAME ${program}.fish)
  if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
    return()
  endif()
  set(page ${CMAKE_CURRENT_BINARY_DIR}/${program}.${section})
  add_custom_command(OUTPUT ${page} COMMAND ${program} --man > ${page} DEPENDS ${program})
  add_custom_target(${program}-man ALL DEPENDS ${page})
  add_dependencies(products ${program}-man)
  install(FILES ${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
endfunction()
