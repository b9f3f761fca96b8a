#pragma once

#include <grpc/credentials.h>
#include <grpcpp/security/server_credentials.h>

#include <memory>
#include <mutex>
#include <utility>

#include "server/tls.h"

namespace tercuman::server {

// TLS for gRPC that follows its files. They must outlive it, and it must outlive the server.
class ReloadingCredentials final : public grpc::ServerCredentials {
 public:
  explicit ReloadingCredentials(Reloading<Pem>& files)
      : ReloadingCredentials(std::make_unique<Fetcher>(files), !files.Get()->client_ca.empty()) {}

 private:
  // What gRPC asks before each handshake. Its C++ API offers only a thread that polls the files.
  struct Fetcher {
    explicit Fetcher(Reloading<Pem>& source) : files(source) {}

    static grpc_ssl_certificate_config_reload_status Fetch(
        void* self, grpc_ssl_server_certificate_config** config) {
      Fetcher& fetcher = *static_cast<Fetcher*>(self);
      const std::lock_guard lock(fetcher.mutex);
      const std::shared_ptr<const Pem> pem = fetcher.files.Get();
      if (std::exchange(fetcher.in_use, pem) == pem) {
        return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
      }
      const grpc_ssl_pem_key_cert_pair pair{pem->key.c_str(), pem->certificate.c_str()};
      *config = grpc_ssl_server_certificate_config_create(
          pem->client_ca.empty() ? nullptr : pem->client_ca.c_str(), &pair, 1);
      return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
    }

    Reloading<Pem>& files;
    std::mutex mutex;
    std::shared_ptr<const Pem> in_use;
  };

  ReloadingCredentials(std::unique_ptr<Fetcher> fetcher, bool mutual)
      : ServerCredentials(grpc_ssl_server_credentials_create_with_options(
            grpc_ssl_server_credentials_create_options_using_config_fetcher(
                mutual ? GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY
                       : GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE,
                &Fetcher::Fetch, fetcher.get()))),
        fetcher_(std::move(fetcher)) {}

  std::unique_ptr<Fetcher> fetcher_;
};

}  // namespace tercuman::server
