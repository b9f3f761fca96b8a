# Compiler settings for every target, and the function that declares one of our libraries.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")

# The prebuilt Abseil, Protocol Buffers and gRPC lay their types out for NDEBUG.
add_compile_definitions(NDEBUG)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Wno-sign-compare)

if(TERCUMAN_SANITIZER STREQUAL "address")
  set(sanitize -fsanitize=address,undefined -fno-sanitize-recover=all)
elseif(TERCUMAN_SANITIZER STREQUAL "thread")
  set(sanitize -fsanitize=thread)
endif()
if(sanitize)
  # Without it, Abseil's hash tables change layout and disagree with the library.
  add_compile_definitions(NDEBUG_SANITIZER)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1 -fno-omit-frame-pointer")
  add_compile_options(${sanitize})
  add_link_options(${sanitize})
endif()

find_package(Threads REQUIRED)
find_package(absl CONFIG REQUIRED)

# tercuman_library(kernels SOURCES a.cc PUBLIC absl::status PRIVATE hwy::hwy) declares
# tercuman_kernels. Includes are written from the project's root.
function(tercuman_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  add_library(tercuman_${name} STATIC ${ARG_SOURCES})
  target_include_directories(tercuman_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_link_libraries(tercuman_${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
endfunction()
