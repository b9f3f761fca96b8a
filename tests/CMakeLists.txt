find_package(GTest CONFIG REQUIRED)
add_custom_target(unit_tests)

# tercuman_test(kernels SOURCES a_test.cc LIBRARIES tercuman_kernels) declares the program
# kernels_test and registers it with CTest. Tests are not optimised, so that they compile quickly.
function(tercuman_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name}_test ${ARG_SOURCES})
  target_compile_options(${name}_test PRIVATE -O0)
  target_link_libraries(${name}_test PRIVATE ${ARG_LIBRARIES} GTest::gmock_main)
  add_dependencies(unit_tests ${name}_test)
  add_test(NAME ${name} COMMAND ${name}_test)
endfunction()

add_subdirectory(engine)
add_subdirectory(bench)
add_subdirectory(parity)
if(TERCUMAN_PROGRAMS)
  add_subdirectory(server)
  add_subdirectory(client)
endif()
