#include "io/html_entities.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>

namespace equipart {
namespace {

/// Of the code points from 160 to 255.
constexpr std::string_view latin1_entities =
    " nbsp iexcl cent pound curren yen brvbar sect uml copy ordf laquo not shy reg macr deg plusmn sup2 "
    "sup3 acute micro para middot cedil sup1 ordm raquo frac14 frac12 frac34 iquest Agrave Aacute Acirc "
    "Atilde Auml Aring AElig Ccedil Egrave Eacute Ecirc Euml Igrave Iacute Icirc Iuml ETH Ntilde Ograve "
    "Oacute Ocirc Otilde Ouml times Oslash Ugrave Uacute Ucirc Uuml Yacute THORN szlig agrave aacute "
    "acirc atilde auml aring aelig ccedil egrave eacute ecirc euml igrave iacute icirc iuml eth ntilde "
    "ograve oacute ocirc otilde ouml divide oslash ugrave uacute ucirc uuml yacute thorn yuml ";

/// 0 if `name` is no entity.
std::uint32_t find_code_point(std::string_view name) {
  if (name.starts_with('#')) {
    const bool is_hex = name.starts_with("#x") || name.starts_with("#X");
    std::uint32_t code = 0;
    const char *first = name.data() + (is_hex ? 2 : 1), *end = name.data() + name.size();
    return std::from_chars(first, end, code, is_hex ? 16 : 10).ptr == end && code <= 0x10ffff ? code : 0;
  }
  constexpr std::array<std::pair<std::string_view, unsigned char>, 5> xml{
      {{"amp", '&'}, {"lt", '<'}, {"gt", '>'}, {"quot", '"'}, {"apos", '\''}}};
  for (const auto& [entity, character] : xml) {
    if (entity == name) return character;
  }
  const std::size_t offset =
      name.contains(' ') ? name.npos : latin1_entities.find(' ' + std::string(name) + ' ');
  return offset == name.npos ? 0 : 160 + std::ranges::count(latin1_entities.substr(0, offset), ' ');
}

void append_utf8(std::string& text, std::uint32_t code) {
  const int continuation_count = (code >= 0x80 ? 1 : 0) + (code >= 0x800 ? 1 : 0) + (code >= 0x10000 ? 1 : 0);
  constexpr std::array<std::uint32_t, 4> lead_bits{0, 0xc0, 0xe0, 0xf0};
  text += static_cast<char>(lead_bits[continuation_count] | code >> 6 * continuation_count);
  for (int index = continuation_count - 1; index >= 0; --index)
    text += static_cast<char>(0x80 | (code >> 6 * index & 0x3f));
}

}  // namespace

std::string decode_html_entities(std::string_view text) {
  constexpr std::size_t max_entity_length = 12;
  std::string decoded;
  while (!text.empty()) {
    const std::size_t semicolon = text[0] == '&' ? text.substr(0, max_entity_length).find(';') : text.npos;
    const std::uint32_t code = semicolon != text.npos ? find_code_point(text.substr(1, semicolon - 1)) : 0;
    code != 0 ? append_utf8(decoded, code) : decoded.push_back(text[0]);
    text.remove_prefix(code != 0 ? semicolon + 1 : 1);
  }
  return decoded;
}

}  // namespace equipart
