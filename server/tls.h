#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/reloading.h"

namespace tercuman::server {

// PEM files.
struct TlsFiles {
  std::filesystem::path certificate;  // With its chain. Empty for no TLS.
  std::filesystem::path key;
  std::filesystem::path client_ca;  // If set, clients need a certificate that it signed.
};

// What those files hold.
struct Pem {
  std::string certificate;
  std::string key;
  std::string client_ca;
};

// The files as they are at each handshake, or as they last were when they made sense. Null for no
// TLS. An error names the file and the cause.
absl::StatusOr<std::unique_ptr<Reloading<Pem>>> LoadTls(const TlsFiles& files);

}  // namespace tercuman::server
