ethosu_program(profile-model SOURCES profile_model.cpp
<<<<<<< Updated upstream
  USES ethosu_runtime ethosu_tflite ethosu_ref ethosu_simd)
ethosu_program(peak SOURCES peak.cpp USES ethosu_simd_kernels)
=======
  USES ethosu_runtime ethosu_reader ethosu_ref ethosu_simd)
>>>>>>> Stashed changes

add_subdirectory(arbitration)
add_subdirectory(compat)
add_subdirectory(transport)
