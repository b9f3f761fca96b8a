#pragma once

#include <map>
#include <string_view>

namespace tercuman::server {

struct Asset {
  std::string_view content_type;
  std::string_view content;
};

// The files of assets/, which the build puts into the program, by their paths on the gateway.
const std::map<std::string_view, Asset>& Assets();

}  // namespace tercuman::server
