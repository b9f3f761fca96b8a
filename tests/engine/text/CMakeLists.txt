add_library(text_fakes STATIC fakes.cc scrambler.cc)
target_compile_options(text_fakes PRIVATE -O0)
target_link_libraries(text_fakes PUBLIC tercuman_translator)

tercuman_test(translator SOURCES text_test.cc translator_test.cc LIBRARIES text_fakes)

# Under a sanitizer the real model is too slow, and the fake ones reach the same code of ours.
if(NOT TERCUMAN_SANITIZER)
  tercuman_test(real_text SOURCES real_text_test.cc LIBRARIES tercuman_engine)
  target_compile_definitions(real_text_test PRIVATE
    PREPARED_FOLDER="${CMAKE_CURRENT_BINARY_DIR}/prepared")
endif()

# `./run test fuzz` builds and runs it.
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_executable(text_fuzzer EXCLUDE_FROM_ALL text_fuzzer.cc)
  target_link_options(text_fuzzer PRIVATE -fsanitize=fuzzer)
  target_link_libraries(text_fuzzer PRIVATE text_fakes)
endif()
