find_package(ICU REQUIRED COMPONENTS uc)
find_package(re2 CONFIG REQUIRED)
find_path(BOOST_INCLUDE_DIR boost/beast/version.hpp REQUIRED)

tercuman_library(http_server SOURCES http_server.cc probes.cc
  PUBLIC tercuman_service PRIVATE OpenSSL::SSL)
target_include_directories(tercuman_http_server SYSTEM PRIVATE ${BOOST_INCLUDE_DIR})

# Adds a text file of assets/ to what Assets() returns.
function(embed path file type)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS assets/${file})
  file(READ assets/${file} content)
  set(assets "${assets}{\"${path}\", {\"${type}\", R\"asset(${content})asset\"}},\n" PARENT_SCOPE)
endfunction()

embed(/ index.html "text/html; charset=utf-8")
embed(/page.css page.css "text/css; charset=utf-8")
embed(/page.js page.js "text/javascript; charset=utf-8")
embed(/alignment.js alignment.js "text/javascript; charset=utf-8")
embed(/icon.svg icon.svg image/svg+xml)
embed(/openapi.json openapi.json application/json)
file(CONFIGURE OUTPUT assets.cc @ONLY CONTENT [[
#include "server/http/assets.h"
const std::map<std::string_view, tercuman::server::Asset>& tercuman::server::Assets() {
  static const std::map<std::string_view, Asset> assets = {@assets@};
  return assets;
}
]])

tercuman_library(gateway
  SOURCES fields.cc gateway.cc libretranslate.cc site_policy.cc ${CMAKE_CURRENT_BINARY_DIR}/assets.cc
  PUBLIC tercuman_http_server
  PRIVATE tercuman_messages ICU::uc nlohmann_json::nlohmann_json re2::re2 utf8_range::utf8_validity)
