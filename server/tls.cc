#include "server/tls.h"

#include <openssl/err.h>
#include <openssl/pem.h>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"

namespace tercuman::server {
namespace {

// Reads `file` into `pem`, and returns the first object in it.
template <typename T>
absl::StatusOr<std::shared_ptr<T>> ReadPem(const std::filesystem::path& file, const char* what,
                                           T* (*parse)(BIO*, T**, pem_password_cb*, void*),
                                           void (*release)(T*), std::string& pem) {
  TERCUMAN_ASSIGN_OR_RETURN(pem, ReadSmallFile(file));
  const std::shared_ptr<BIO> input(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())),
                                   BIO_free);
  pem_password_cb* const no_password = [](char*, int, int, void*) { return -1; };
  std::shared_ptr<T> object(parse(input.get(), nullptr, no_password, nullptr), release);
  if (object != nullptr) return object;
  return absl::InvalidArgumentError(absl::StrCat(file.string(), " holds no ", what, " in PEM."));
}

// gRPC would only say that it cannot listen, so the files are checked here.
absl::StatusOr<Pem> Load(const TlsFiles& files) {
  const absl::Cleanup forget_errors = [] { ERR_clear_error(); };
  const auto read_certificate = [](const std::filesystem::path& file, std::string& pem) {
    return ReadPem(file, "certificate", PEM_read_bio_X509, X509_free, pem);
  };
  Pem pem;
  TERCUMAN_ASSIGN_OR_RETURN(const auto certificate,
                            read_certificate(files.certificate, pem.certificate));
  TERCUMAN_ASSIGN_OR_RETURN(const auto key,
                            ReadPem(files.key, "unencrypted private key", PEM_read_bio_PrivateKey,
                                    EVP_PKEY_free, pem.key));
  if (X509_check_private_key(certificate.get(), key.get()) != 1) {
    return absl::InvalidArgumentError(
        absl::StrCat(files.key.string(), " is not the key of ", files.certificate.string(), "."));
  }
  if (!files.client_ca.empty()) {
    TERCUMAN_RETURN_IF_ERROR(read_certificate(files.client_ca, pem.client_ca).status());
  }
  return pem;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Reloading<Pem>>> LoadTls(const TlsFiles& files) {
  if (files.certificate.empty()) return nullptr;
  return Reloading<Pem>::Create("tls", {files.certificate, files.key, files.client_ca},
                                [files] { return Load(files); });
}

}  // namespace tercuman::server
