#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/write.hpp>
#include <functional>
#include <memory>
#include <string>
#include <tuple>
#include <utility>

#include "server/address.h"
#include "server/tls.h"

namespace tercuman::server {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

// Throws if OpenSSL refuses the files.
inline asio::ssl::context MakeTlsContext(const Pem& pem) {
  asio::ssl::context context(asio::ssl::context::tls_server);
  SSL_CTX_set_min_proto_version(context.native_handle(), TLS1_2_VERSION);
  // Without a name, a session that has a client certificate fails when it is resumed.
  constexpr unsigned char kSessions[] = "tercuman";
  SSL_CTX_set_session_id_context(context.native_handle(), kSessions, sizeof kSessions);
  context.use_certificate_chain(asio::buffer(pem.certificate));
  context.use_private_key(asio::buffer(pem.key), asio::ssl::context::pem);
  if (!pem.client_ca.empty()) {
    context.add_certificate_authority(asio::buffer(pem.client_ca));
    context.set_verify_mode(asio::ssl::verify_peer | asio::ssl::verify_fail_if_no_peer_cert);
  }
  return context;
}

// A socket, with or without TLS. One read and one write may be under way together.
class Stream {
 public:
  using Done = std::function<void(error_code, size_t)>;

  Stream(tcp::socket socket, asio::ssl::context* tls) : socket_(std::move(socket)) {
    std::ignore = socket_.set_option(tcp::no_delay(true), ignored_);
    const tcp::endpoint peer = socket_.remote_endpoint(ignored_);
    peer_ = {.ip = peer.address().to_string(), .port = peer.port()};
    if (tls != nullptr) tls_ = std::make_unique<asio::ssl::stream<tcp::socket&>>(socket_, *tls);
  }

  void Open(std::function<void(error_code)> done) {
    if (tls_ == nullptr) return done({});
    tls_->async_handshake(asio::ssl::stream_base::server, std::move(done));
  }

  void Read(asio::mutable_buffer buffer, Done done) {
    if (tls_ == nullptr) return socket_.async_read_some(buffer, std::move(done));
    tls_->async_read_some(buffer, std::move(done));
  }

  void Write(asio::const_buffer buffer, Done done) {
    if (tls_ == nullptr) return asio::async_write(socket_, buffer, std::move(done));
    asio::async_write(*tls_, buffer, std::move(done));
  }

  void EndWrites() { std::ignore = socket_.shutdown(tcp::socket::shutdown_send, ignored_); }
  void Close() { std::ignore = socket_.close(ignored_); }

  bool is_open() const { return socket_.is_open(); }
  const Address& peer() const { return peer_; }

  std::string PeerCertificate() {
    const X509* certificate = tls_ ? SSL_get0_peer_certificate(tls_->native_handle()) : nullptr;
    if (certificate == nullptr) return "";
    const std::shared_ptr<BIO> output(BIO_new(BIO_s_mem()), BIO_free);
    PEM_write_bio_X509(output.get(), certificate);
    std::string pem(BIO_ctrl_pending(output.get()), '\0');
    BIO_read(output.get(), pem.data(), static_cast<int>(pem.size()));
    return pem;
  }

 private:
  tcp::socket socket_;
  std::unique_ptr<asio::ssl::stream<tcp::socket&>> tls_;
  Address peer_;
  error_code ignored_;
};

}  // namespace tercuman::server
