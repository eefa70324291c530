# The targets are always compiled, so that they keep up. Only scripts/fuzz links them: that needs
# Clang, and libraries that report their coverage.
string(REGEX MATCH "fuzzer-no-link" fuzzing "${CMAKE_CXX_FLAGS}")
ethosu_library(fuzz SOURCES fuzz.cpp USES ethosu_common)

# ethosu_fuzzer(NAME target...) makes bin/fuzz-NAME from fuzz_NAME.cpp.
function(ethosu_fuzzer name)
  add_library(ethosu_fuzz_${name} OBJECT fuzz_${name}.cpp)
  ethosu_configure(ethosu_fuzz_${name})
  target_link_libraries(ethosu_fuzz_${name} PUBLIC ethosu_fuzz ${ARGN})
  if(fuzzing)
    add_executable(fuzz-${name})
    target_link_libraries(fuzz-${name} PRIVATE ethosu_fuzz_${name} -fsanitize=fuzzer)
  endif()
endfunction()

ethosu_fuzzer(reader ethosu_reader)
ethosu_fuzzer(stream ethosu_npu)
ethosu_fuzzer(model ethosu_ref ethosu_runtime ethosu_simd ethosu_reader)

ethosu_library(fuzz_service SOURCES fuzzed_service.cpp
  USES ethosu_fuzz ethosu_daemon_server ethosu_ref ethosu_sim)
target_compile_definitions(ethosu_fuzz_service PRIVATE ETHOSU_SEEDS="${PROJECT_BINARY_DIR}/seeds")
ethosu_fuzzer(pipe ethosu_fuzz_service)
ethosu_fuzzer(requests ethosu_fuzz_service)
target_sources(ethosu_fuzz_requests PRIVATE script.cpp)

if(NOT fuzzing)
  return()
endif()

# In the unrolled vector loops these cost minutes to compile, and find little that ASan misses.
foreach(set Avx512 Avx2 NeonDot Neon)
  if(TARGET ethosu_loops_${set})
    target_compile_options(ethosu_loops_${set} PRIVATE
      -fno-sanitize=fuzzer-no-link,alignment,pointer-overflow)
  endif()
endforeach()

# These are slow to compile too, and generated or out of a client's reach.
set(plain -O0 -g0 -fno-sanitize=all)
target_compile_options(ethosu_proto PRIVATE ${plain})
target_compile_options(ethosu_inference_proto PRIVATE ${plain})
set_source_files_properties(${PROJECT_SOURCE_DIR}/daemon/config.cpp
  TARGET_DIRECTORY ethosu_daemon_core PROPERTIES COMPILE_OPTIONS "${plain}")
