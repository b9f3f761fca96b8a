# What builds tercuman-server and tercuman. The test tools are in tests/environment.yml.
name: tercuman
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_linux-64=14
  - cmake=4.4
  - ninja=1.13
  - pkg-config
  - libgrpc=1.83
  - onednn=3.13=omp*
  - libhwy=1.4
  - libsentencepiece=0.2
  - icu=78
  - re2
  - expat=2.8
  - prometheus-cpp=1.3
  - cli11=2.7
  - nlohmann_json=3.12
  - libcurl=8
  - libboost-headers=1.91
  - eigen=5.0
  - indicators=2.3
  - xxhash=0.8
  - libzip=1.12
  - openssl
  - zlib
  - patchelf=0.19
  # This is linked into the tests, so it must match the libraries above.
  - gtest=1.18
