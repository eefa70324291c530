if(NOT ETHOSU_OPENCL)
  return()
endif()

ethosu_test(opencl USES ethosu_opencl ethosu_ref ethosu_runtime ethosu_model_builder)
set_tests_properties(opencl PROPERTIES SKIP_REGULAR_EXPRESSION "these tests need an OpenCL device")
