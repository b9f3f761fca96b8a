# The tools of `./run test`. Python's packages are in requirements.txt, beside this file.
name: tercuman-test
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-format=22
  - clang-tools=22
  - clang-22  # clang-tidy needs its headers.
  - ccache=4
  - shellcheck=0.11
  - buf=1.66
  - grpcurl=1.9
  - prometheus=2.34
  - kubernetes-helm=4.2
  - docker-compose=5.5
  - gettext-tools=0.25  # msgfmt checks our PO files.
  - openssl
  - python=3.11
  - uv=0.12
  # PyPI's build comes with several gigabytes of CUDA.
  - pytorch=2.13=cpu_generic*
  - numpy=2.4
