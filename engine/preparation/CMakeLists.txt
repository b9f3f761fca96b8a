find_package(Eigen3 CONFIG REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)

# A prepared model is valid only for the code that prepared it.
file(GLOB preparing_sources CONFIGURE_DEPENDS ../loaded_model.cc *.cc *.h
     ../checkpoint/*.cc ../checkpoint/*.h ../kernels/*.cc ../kernels/*.h ../model/*.cc ../model/*.h)
add_custom_command(OUTPUT engine_sources_hash.h
  COMMAND ${CMAKE_COMMAND} -P ${PROJECT_SOURCE_DIR}/cmake/HashSources.cmake ${preparing_sources}
  DEPENDS ${preparing_sources})

tercuman_library(loaded_model
  SOURCES ../loaded_model.cc alignment_heads.cc assemble.cc balance.cc low_rank.cc
          prepared_file.cc rehearsal.cc screen_fit.cc engine_sources_hash.h
  PUBLIC tercuman_checkpoint tercuman_model
  PRIVATE tercuman_batching $<BUILD_INTERFACE:Eigen3::Eigen> ${XXHASH_LIBRARY})
target_include_directories(tercuman_loaded_model PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
