# What `./run test --full` adds: Clang for the fuzzers, a Kubernetes API server and a load balancer.
name: tercuman-full
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clangxx=22
  - compiler-rt=22
  - etcd=3.4
  - kubernetes-client=1.34
  - kubernetes-server=1.34
  - traefik=3.7
