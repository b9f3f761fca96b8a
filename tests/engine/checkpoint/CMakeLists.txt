tercuman_test(checkpoint SOURCES checkpoint_test.cc LIBRARIES tercuman_checkpoint)

# `./run test fuzz` builds and runs them.
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  foreach(fuzzer safetensors_fuzzer pickle_fuzzer)
    add_executable(${fuzzer} EXCLUDE_FROM_ALL weights_fuzzer.cc)
    target_link_options(${fuzzer} PRIVATE -fsanitize=fuzzer)
    target_link_libraries(${fuzzer} PRIVATE tercuman_checkpoint)
  endforeach()
  target_compile_definitions(safetensors_fuzzer PRIVATE PARSE=ParseSafetensors)
endif()
