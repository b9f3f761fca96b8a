find_package(nlohmann_json CONFIG REQUIRED)
add_executable(parity_probe parity_probe.cc)
target_compile_options(parity_probe PRIVATE -O0)
target_link_libraries(parity_probe PRIVATE
  tercuman_loaded_model tercuman_batching nlohmann_json::nlohmann_json)
