#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <variant>

#include "absl/time/time.h"
#include "engine/translator.h"
#include "server/grpc/grpc_server.h"
#include "server/http/site_policy.h"
#include "server/model_sources.h"
#include "server/service.h"

namespace tercuman::server {

inline constexpr char kOff[] = "off";

struct Config {
  ModelOptions models;
  bool prepare_only = false;
  int threads = 1;

  std::string listen = "127.0.0.1:50051";
  std::string metrics_listen = "127.0.0.1:9464";
  std::string http_listen = kOff;

  TlsFiles tls;
  SitePolicy sites;
  std::filesystem::path api_keys_file;
  std::optional<std::string> api_keys;  // From the environment only: a flag is public.
  bool allow_anonymous = false;

  absl::Duration stall_timeout = absl::Minutes(1);
  absl::Duration drain_delay = absl::ZeroDuration();
  absl::Duration grace_period = absl::Seconds(25);

  TranslatorOptions translator;
  ServiceOptions service;
  GrpcOptions grpc;
  HttpOptions http = {.timeout = absl::Seconds(75)};  // Above a balancer's usual minute of idling.
};

// A flag wins over its TERCUMAN_* variable, which wins over the config file. After printing help or
// a mistake, this returns the exit status.
std::variant<Config, int> ReadConfig(int argc, const char* const* argv);

}  // namespace tercuman::server
